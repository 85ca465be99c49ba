import type { z } from 'zod';
import type { ApprovalEntry, CallEntry, CompiledWorkspace } from '#libs/contracts';
import { foldReceipt } from '#libs/evidence';
import { type Anchors, digestOf, Fault, fromBase64, type Line, SALT_BYTES } from '#libs/ledger';
import { BundleHead, CallRecord, EntryRecord, type Proven } from './bundle-format.js';
import type { AuditedCall, Finding, Stamped, VerifiedBundle } from './findings.js';
import { heldReceiptIdsOf, snapshotVersionsOf } from './references.js';
import { SignedTree } from './signed-tree.js';

/** Passes on each part as soon as it is proven. Only the end shows that nothing is missing. */
export async function verifyBundle(
  first: Line,
  rest: AsyncIterable<Line>,
  anchors: Anchors,
  onFinding: (finding: Finding) => unknown,
): Promise<VerifiedBundle> {
  const head = read(BundleHead, first);
  const audit = new Audit(head, new SignedTree(head, anchors, first.number), first.number);
  for await (const line of rest) {
    await onFinding(
      'call' in line.record
        ? audit.call(read(CallRecord, line), line.number)
        : audit.entry(read(EntryRecord, line), line.number),
    );
  }
  return audit.close();
}

function read<T>(schema: z.ZodType<T>, { record, number }: Line): T {
  const parsed = schema.safeParse(record);
  if (parsed.success) return parsed.data;
  const [{ path, message }] = parsed.error.issues as [z.core.$ZodIssue];
  throw new Fault(`it is not a line of a bundle (${[...path, message].join(': ')})`, number);
}

class Audit {
  private readonly period?: { start: number; end: number };
  private readonly expiry?: Stamped;
  private readonly positions = new Set<number>();
  private readonly snapshotVersions = new Set<number>();
  private readonly approvalsOf = new Map<string, Stamped<ApprovalEntry>[]>();

  constructor(
    private readonly head: BundleHead,
    private readonly tree: SignedTree,
    line: number,
  ) {
    const [before, after, expiry] = [head.before, head.after, head.expiry].map(
      (proven) => proven && tree.open(proven, line),
    );
    const { receiptId, from, to } = head.scope;
    if (before && !(from !== undefined && before.at < from))
      throw new Fault(`entry ${before.position} is in the period, and was left out`, line);
    if (after && !(to !== undefined && after.at >= to))
      throw new Fault(`entry ${after.position} is in the period, and was left out`, line);
    this.expiry = expiry;
    if (receiptId === undefined)
      this.period = { start: (before?.position ?? -1) + 1, end: after?.position ?? tree.verified.size };
  }

  entry({ entry: proven, snapshot }: EntryRecord, line: number): Finding {
    const stamped = this.take(proven, line);
    const { entry, position } = stamped;
    if ('receiptId' in entry) throw new Fault(`entry ${position} was parted from its call`, line);
    if (entry.kind !== 'change' || entry.change.action !== 'workspace_applied')
      return { kind: 'entry', ...stamped };
    const { snapshotVersion, digest } = entry.change;
    if (snapshot === undefined || digestOf(snapshot) !== digest)
      throw new Fault(
        `version ${snapshotVersion} of the workspace is not the one that entry ${position} names`,
        line,
      );
    this.snapshotVersions.add(snapshotVersion);
    return { kind: 'entry', ...stamped, policies: (JSON.parse(snapshot) as CompiledWorkspace).policies };
  }

  call({ call, stored }: CallRecord, line: number): AuditedCall {
    const entries = call.map((proven) => this.take(proven, line)) as Stamped<CallEntry>[];
    entries.sort((a, b) => a.position - b.position);
    const receiptId = entries[0]?.entry.receiptId;
    if (receiptId === undefined || entries.some(({ entry }) => entry.receiptId !== receiptId))
      throw new Fault('its entries are not about one call', line);
    if (this.approvalsOf.has(receiptId)) throw new Fault(`the entries of ${receiptId} were split up`, line);
    const version = snapshotVersionsOf(entries).find((each) => !this.snapshotVersions.has(each));
    if (version !== undefined)
      throw new Fault(`${receiptId} ran under version ${version} of the workspace, which is missing`, line);
    const receipt = foldReceipt(entries);
    const own = entries.filter((each): each is Stamped<ApprovalEntry> => each.entry.kind === 'approval');
    const approvals = [...heldReceiptIdsOf(entries).flatMap((held) => this.decisionsOn(held, line)), ...own];
    this.approvalsOf.set(receiptId, own);

    const found: AuditedCall = { kind: 'call', receiptId, receipt, entries, approvals };
    if (stored) {
      const salt = fromBase64(stored.salt);
      if (salt?.length !== SALT_BYTES || digestOf(salt, stored.arguments) !== receipt?.argumentsDigest)
        throw new Fault(
          `the arguments of ${receiptId} were edited: they do not give the receipt's digest`,
          line,
        );
      return { ...found, arguments: stored.arguments };
    }
    const erasedBy = this.erasureOf(entries);
    if (receipt && !erasedBy)
      throw new Fault(
        `the arguments of ${receiptId} are missing, and no entry says that they were erased`,
        line,
      );
    return { ...found, erasedBy };
  }

  close(): VerifiedBundle {
    const { period, head, tree, approvalsOf } = this;
    const { receiptId } = head.scope;
    if (receiptId !== undefined && !approvalsOf.has(receiptId)) throw new Fault(`${receiptId} was removed`);
    for (let position = period?.start ?? 0; position < (period?.end ?? 0); position++)
      if (!this.positions.has(position))
        throw new Fault(`entry ${position} is in the period, and was removed`);
    return { ...tree.verified, scope: head.scope, period, calls: approvalsOf.size };
  }

  private take(proven: Proven, line: number): Stamped {
    const stamped = this.tree.open(proven, line);
    if (this.positions.has(proven.position)) throw new Fault(`entry ${proven.position} appears twice`, line);
    this.positions.add(proven.position);
    return stamped;
  }

  private decisionsOn(held: string, line: number): Stamped<ApprovalEntry>[] {
    const approvals = this.approvalsOf.get(held);
    if (!approvals?.length)
      throw new Fault(`the call rests on the held call ${held}, whose approvers are missing`, line);
    return approvals;
  }

  private erasureOf(entries: Stamped<CallEntry>[]): Stamped | undefined {
    const { expiry } = this;
    const expired = expiry?.entry.kind === 'expiry' && (entries[0] as Stamped).position < expiry.entry.below;
    return entries.find(({ entry }) => entry.kind === 'erasure') ?? (expired ? expiry : undefined);
  }
}
