import {
  type CallEntry,
  type EndingFacts,
  type Evidence,
  type LateAnswerEntry,
  type OutcomeEntry,
  type Positioned,
  type Receipt,
  type ReceiptSummary,
  transportTrustOf,
} from '#libs/contracts';
import { statementOf } from './statement.js';
import { isAttestation } from './tiers.js';
import { decisiveAmong } from './verdict.js';

type OfKind<K extends CallEntry['kind']> = Extract<CallEntry, { kind: K }>;
type Entries = Positioned<CallEntry>[];

/** A receipt from the entries about one call. Their order changes nothing that it says of the call. */
export function foldReceipt(entries: Entries): Receipt | undefined {
  const receipt = foldFacts(entries);
  const statement = receipt && statementOf(receipt);
  return statement ? { ...receipt, statement } : receipt;
}

function foldFacts(entries: Entries): Receipt | undefined {
  const opening = ofKind(entries, 'outcome')[0] ?? ofKind(entries, 'intent')[0];
  if (!opening) return undefined;
  const ending = endingEntryOf(entries);
  const evidence: Evidence[] = ofKind(entries, 'evidence').map(factsOf);
  const ended = ofKind(entries, 'checks_ended').find(({ checkUntil }) => checkUntil === ending?.checkUntil);
  const receipt: Receipt = {
    id: opening.receiptId,
    // An intent alone says that the call may be on its way.
    outcome: 'unknown',
    verification: !ending || (ending.checkUntil !== undefined && !ended) ? 'pending' : 'unverified',
    trust: transportTrustOf(opening.tier),
    ...factsOf(opening),
    ...(ending?.kind === 'late_answer' && endingFactsOf(ending)),
    workspace: opening.workspace,
    evidence,
    replays: ofKind(entries, 'replay').length,
    positions: entries.map(({ position }) => position),
  };
  // A replica that had only stalled knows more of its steps than the one that closed its call.
  const lateSteps = ofKind(entries, 'late_answer').find(({ steps }) => steps)?.steps;
  if (lateSteps) receipt.steps = lateSteps;
  const [resolution] = ofKind(entries, 'resolution').map(factsOf);
  if (resolution) receipt.resolution = resolution;
  const decisions = ofKind(entries, 'approval').map(factsOf);
  if (decisions.length > 0) receipt.decisions = decisions;

  // Whoever wrote the entry, nothing confirms a federated call.
  const decisive = decisiveAmong(
    receipt.tier === 'federated' ? evidence.filter(({ finding }) => finding !== 'confirms') : evidence,
  );
  if (decisive) {
    const confirmed = decisive.finding === 'confirms';
    const settled = receipt.outcome === 'unknown' && settledAs(confirmed ? 'succeeded' : 'failed');
    return {
      ...receipt,
      ...settled,
      verification: confirmed ? 'verified' : 'contradicted',
      trust: decisive.trust,
    };
  }
  // The gateway saw nothing of what an operator reports, and does not vouch for it.
  if (resolution && receipt.outcome === 'unknown')
    return { ...receipt, ...settledAs(resolution.outcome), verification: 'unverified', trust: 'untrusted' };
  if (receipt.outcome === 'succeeded' && evidence.some(isAttestation))
    return { ...receipt, verification: 'unverified', trust: 'broker_attested' };
  return ended ? { ...receipt, unverifiedBecause: ended.reason } : receipt;
}

/** The entry that says how a call ended. A later answer settles only `unknown`, and a success outweighs the rest. */
export function endingEntryOf(entries: Entries): OutcomeEntry | LateAnswerEntry | undefined {
  const [outcome] = ofKind(entries, 'outcome');
  if (outcome && outcome.outcome !== 'unknown') return outcome;
  const late = ofKind(entries, 'late_answer');
  const thatIs = (wanted: string) => late.find((entry) => entry.outcome === wanted);
  return thatIs('succeeded') ?? thatIs('failed') ?? outcome ?? late[0];
}

export function summaryOf({ id, outcome, verification, trust }: Receipt): ReceiptSummary {
  return { id, outcome, verification, trust };
}

function ofKind<K extends CallEntry['kind']>(entries: Entries, kind: K): OfKind<K>[] {
  return entries.map(({ entry }) => entry).filter((entry): entry is OfKind<K> => entry.kind === kind);
}

function factsOf<E extends CallEntry>({ format, entryId, kind, workspace, receiptId, ...facts }: E) {
  return facts;
}

function settledAs(outcome: 'succeeded' | 'failed'): Pick<Receipt, 'outcome' | 'errorCode'> {
  return { outcome, errorCode: undefined };
}

// Every field by name, so that none of the `unknown` ending shows through.
function endingFactsOf(late: LateAnswerEntry): EndingFacts {
  const { outcome, trust, errorCode, vendorStatus, vendorRequestId, sentAt, endedAt, checkUntil, resent } =
    late;
  const { schemaMismatch, tries, redirects } = late;
  const answer = { vendorStatus, vendorRequestId, schemaMismatch, tries, redirects };
  return { outcome, trust, errorCode, ...answer, sentAt, endedAt, checkUntil, resent };
}
