import type { AuditedCall, Finding, Stamped, VerifiedBundle } from '#libs/audit';
import { type ApprovalEntry, bylineOf, deciderOf, type Policy } from '#libs/contracts';
import type { Fault, Verified } from '#libs/ledger';
import { counted, harmless, table } from '../output.js';
import { outcomeOf } from '../receipt-view.js';

// Every entry has these, or the lines above it have already said them.
const COMMON_FIELDS = ['format', 'entryId', 'workspace', 'receiptId', 'kind', 'at'];
const TOLD_BY_RECEIPT = ['intent', 'outcome'];

export function formatFault({ message }: Fault): string {
  return `NOT VERIFIED: ${harmless(message)}.`;
}

export function formatVerdict(verified: Verified | VerifiedBundle, earlierCount: number): string {
  const { origin, size, root, vkey, rotations } = verified;
  const rows = [
    ['checkpoint', `${size} entries, root ${root}`],
    ['signed by', rotations > 0 ? `${vkey}, after ${counted(rotations, 'rotation')}` : vkey],
    [
      'history',
      earlierCount > 0
        ? `extends ${counted(earlierCount, 'earlier checkpoint')}`
        : 'not compared: only an earlier checkpoint (--since) exposes a fork, or a tail cut with its checkpoint',
    ],
  ];
  if (!('scope' in verified))
    return `Verified: all ${size} entries of ${harmless(origin)}.\n${indented(table(rows))}`;
  const { scope, period, calls } = verified;
  if (period) {
    const from = scope.from ?? "the ledger's start";
    const to = period.end === size ? 'the checkpoint, where the ledger ended' : String(scope.to);
    rows.unshift(['period', `all ${period.end - period.start} entries from ${from} to ${to}`]);
  }
  if (!period || period.start > 0 || period.end < size)
    rows.push(['not shown', 'only a full export proves that no other entry concerns these calls']);
  return `Verified: a bundle of ${counted(calls, 'call')} from ${harmless(origin)}.\n${indented(table(rows))}`;
}

export function formatFinding(finding: Finding): string {
  if (finding.kind === 'call') return formatCall(finding);
  return [entryLine(finding), ...(finding.policies ?? []).map(formatPolicy)].join('\n');
}

function formatPolicy({ id, text }: Policy): string {
  const lines = text
    .trim()
    .split(/\r?\n/)
    .map((line) => `  | ${harmless(line.replaceAll('\t', '  '))}`);
  return [`  policy ${harmless(id)}`, ...lines].join('\n');
}

function formatCall({ receiptId, receipt, entries, approvals, erasedBy, ...found }: AuditedCall): string {
  const rows: (string | undefined)[][] = [];
  if (receipt) {
    const { agent, keyId, tool, verification, trust, policies, snapshotVersion } = receipt;
    const version = snapshotVersion === undefined ? '' : `, in version ${snapshotVersion}`;
    rows.push(
      ['call', `${agent} (${keyId}) called ${tool} at ${receipt.receivedAt}`],
      ...(receipt.signedIn ? [['signed in', bylineOf(receipt.signedIn)]] : []),
      ['arguments', erasedBy ? `erased, as entry ${erasedBy.position} records` : found.arguments],
      ['decided by', `${policies.join(', ') || 'no policy'}${version}`],
      ...approvals.map(approvalRow),
      ['outcome', `${outcomeOf(receipt)}, ${verification}, ${trust}`],
    );
    const vendor = [receipt.vendorStatus, receipt.vendorRequestId].filter(Boolean).join(', request ');
    if (vendor) rows.push(['vendor', vendor]);
  }
  return [
    harmless(receiptId),
    ...[table(rows), ...entries.map(entryLine)].filter(Boolean).map(indented),
  ].join('\n');
}

function approvalRow({ entry }: Stamped<ApprovalEntry>): string[] {
  const { decision, groups, at, reason } = entry;
  return [
    `${decision} by`,
    `${deciderOf(entry)} (${groups.join(', ')}) at ${at}${reason ? `: ${reason}` : ''}`,
  ];
}

/** Serves for any kind of entry, including those of a later release. */
function entryLine({ position, at, entry }: Stamped): string {
  const fields = TOLD_BY_RECEIPT.includes(entry.kind)
    ? []
    : Object.entries(entry).filter(([name]) => ![...COMMON_FIELDS, 'handover'].includes(name));
  const details = fields.map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  return harmless([`entry ${position}`, at, entry.kind, ...details].join('  '));
}

function indented(text: string): string {
  return text.replace(/^/gm, '  ');
}
