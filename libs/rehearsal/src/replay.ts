import { LRUCache } from 'lru-cache';
import { dispositionOfCode } from '#libs/admission';
import { withoutPins } from '#libs/arguments';
import { liftedBy } from '#libs/authz';
import type { Policy, Receipt, Snapshot } from '#libs/contracts';
import { type JsonObject, parseJson } from '#libs/json';
import { type ImaginedCase, imaginedWorkerOf, toolOf } from '#libs/route';
import { distinct, judge, type Judgement } from './judgement.js';

/** Arguments may be 8 MiB each, so few are in hand at once. */
const AT_ONCE = 8;
// Receipts come in order of time, so a version that has been left behind is seldom met again.
const VERSIONS_KEPT = 4;
const CASES_KEPT = 1000;

/** What a gateway remembers. */
export interface History {
  pages(): AsyncIterable<Receipt[]>;
  /** JSON text. Undefined once erased. */
  argumentsOf(receiptId: string): Promise<string | undefined>;
  caseOf(id: string): Promise<Pick<ImaginedCase, 'definition' | 'scope'>>;
  policiesOf(snapshotVersion: number): Promise<Policy[]>;
}

export type Replayed = Pick<Receipt, 'id' | 'receivedAt' | 'agent' | 'caseId' | 'binding' | 'tool'> &
  (
    | { result: 'changed' | 'unchanged'; was: Judgement; wouldBe: Judgement }
    | { result: 'undecidable'; was: Judgement }
    /** Policy never decided it, so there is nothing to compare. */
    | { result: 'skipped' }
  );

type PoliciesAt = (version: number) => Promise<Map<string, Policy>>;

/** Puts each past call to `draft`, and compares what policy made of it then. */
export async function* replay(draft: Snapshot, history: History): AsyncGenerator<Replayed> {
  const versions = new LRUCache<number, Promise<Map<string, Policy>>>({
    max: VERSIONS_KEPT,
    memoMethod: async (version) =>
      new Map((await history.policiesOf(version)).map((policy) => [policy.id, policy])),
  });
  const cases = new LRUCache<string, ReturnType<History['caseOf']>>({
    max: CASES_KEPT,
    memoMethod: (id) => history.caseOf(id),
  });
  // A worker is judged under its case's scope, and the binding as the draft has it.
  const actorOf = async ({ agent, caseId: id, binding = '', openedBy = '' }: Receipt) =>
    id === undefined
      ? { agent }
      : imaginedWorkerOf(draft, openedBy, { ...(await cases.memo(id)), id, binding });
  const replayOne = async (receipt: Receipt): Promise<Replayed> => {
    const { id, receivedAt, agent, caseId, binding, tool } = receipt;
    const call = { id, receivedAt, agent, caseId, binding, tool };
    const was = await pastJudgementOf(receipt, (version) => versions.memo(version));
    if (!was) return { ...call, result: 'skipped' };
    const text = await history.argumentsOf(id);
    if (text === undefined) return { ...call, result: 'undecidable', was };
    // A receipt does not say whether its call had an idempotency key, so `dedupe` may refuse none anew.
    const keyed = was.decision !== 'invalid';
    // Arguments that got past their check were stored with the values that were pinned then.
    const stored = parseJson(text) as JsonObject;
    const args = was.decision === 'invalid' ? stored : withoutPins(toolOf(draft, tool) ?? {}, stored);
    const actor = await actorOf(receipt);
    const wouldBe: Judgement =
      'fault' in actor
        ? { decision: 'hidden', policies: [], approvers: [], reason: actor.fault }
        : (await judge(draft, { ...actor, tool, args, keyed })).judgement;
    const isSame = was.decision === wouldBe.decision && was.approvers.join() === wouldBe.approvers.join();
    return { ...call, result: isSame ? 'unchanged' : 'changed', was, wouldBe };
  };
  for await (const page of history.pages()) {
    for (let at = 0; at < page.length; at += AT_ONCE)
      yield* await Promise.all(page.slice(at, at + AT_ONCE).map(replayOne));
  }
}

// The outcome is no guide: a limit, a key, an approver or the vendor may have had the last word.
async function pastJudgementOf(
  { errorCode = '', policies, snapshotVersion }: Receipt,
  policiesAt: PoliciesAt,
): Promise<Judgement | undefined> {
  const refused = dispositionOfCode(errorCode);
  if (refused) return { decision: refused, policies, approvers: [] };
  // Only a call that policy allowed or held is sure to name a policy.
  if (policies.length === 0 || snapshotVersion === undefined) return undefined;
  const then = await policiesAt(snapshotVersion);
  const deciding = policies.flatMap((id) => then.get(id) ?? []);
  const approvers = distinct(deciding.flatMap((policy) => liftedBy(policy) ?? []));
  return { decision: approvers.length > 0 ? 'hold' : 'allow', policies, approvers };
}
