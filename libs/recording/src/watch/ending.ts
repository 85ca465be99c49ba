import type { LateAnswerEntry, OutcomeEntry, Receipt, Result } from '#libs/contracts';
import { answerOf, callKeysOf, checkUntilOf, judge, type Watched } from '#libs/effects';
import { stringifyJson } from '#libs/json';
import { type Addition, openWatch } from '#libs/sql';
import { timeOf } from '../additions.js';
import type { RecordingDeps } from '../deps.js';
import { evidenceEntryOf, knownOf } from './call.js';
import { applyParkedEvents } from './events.js';
import { dueAfter } from './pursue.js';

export interface WatchedEnding extends Watched {
  partition: number;
  traceparent?: string;
  addition: Addition & { entry: OutcomeEntry | LateAnswerEntry };
  argumentsText: string | undefined;
  /** The vendor's own body, if it could be read. */
  result?: Result;
}

/** Commits how a watched call ended, with what its response shows, and opens its watch if more may be learnt. */
export async function commitWatched(
  deps: RecordingDeps,
  ending: WatchedEnding,
): Promise<Receipt | undefined> {
  const { tool, connection, partition, traceparent, addition, result } = ending;
  const { workspace, receiptId, outcome, vendorStatus, vendorRequestId, endedAt } = addition.entry;
  if (outcome !== 'succeeded' && outcome !== 'unknown') return deps.commits.commit(addition, traceparent);

  const now = Date.now();
  const response = outcome === 'succeeded' ? answerOf(vendorStatus, result) : undefined;
  const known = knownOf(receiptId, ending.argumentsText, response);
  const keys = callKeysOf(tool, known);
  // From now, so that time spent waiting on `outcomes` does not come out of the checks.
  const checkUntil = checkUntilOf(ending, outcome, now);
  const place = { workspace, receiptId };
  const opening =
    (checkUntil !== undefined || keys.length > 0) &&
    openWatch(
      {
        ...place,
        partition,
        traceparent,
        round: 0,
        runAt: now,
        dueAt: dueAfter(now, checkUntil),
        doubt: null,
        sealedResponse: response ? deps.strongbox.seal('response', place, stringifyJson(response)) : null,
      },
      keys,
    );
  const additions: Addition[] = [
    {
      ...addition,
      entry: { ...addition.entry, checkUntil: checkUntil === undefined ? undefined : timeOf(checkUntil) },
      async alongside(db) {
        await addition.alongside?.(db);
        if (opening) await opening(db);
      },
    },
  ];
  const judged = tool.effect && response && judge(tool.effect, connection, 'response', known);
  if (judged && 'finding' in judged) {
    const evidence = {
      ...judged,
      observedAt: endedAt ?? timeOf(now),
      vendorStatus,
      vendorId: vendorRequestId,
    };
    additions.push({
      entry: evidenceEntryOf(place, 'first', { source: 'response', ...evidence }, result?.body),
    });
  }
  const receipt = (await Promise.all(additions.map((each) => deps.commits.commit(each, traceparent)))).at(-1);
  // After the commit, as an event is parked before it looks for its call: one of the two must see the other.
  return (await applyParkedEvents(deps, place, keys)) ?? receipt;
}
