import { entryIdOf, type ErrandPurpose, type Id, NotReady, revocableOf } from '#libs/contracts';
import { nextErrand, readingArgumentsOf } from '#libs/effects';
import { stringifyJson } from '#libs/json';
import type { RecordingDeps } from '../deps.js';
import { findCall, type WatchedCall } from './call.js';

// An errand that has not been heard of by then is scheduled again, which does nothing if it is only slow.
const ERRAND_GRACE_MS = 15_000;

export function dueAfter(runAt: number, checkUntil = Infinity): number {
  return Math.min(runAt + ERRAND_GRACE_MS, checkUntil);
}

/** Pursues a call now, if it is watched, rather than when the sweep comes to it. */
export async function followUp(
  deps: RecordingDeps,
  { workspace, receiptId }: { workspace: string; receiptId: Id<'rcpt'> },
): Promise<void> {
  const call = await findCall(deps, workspace, receiptId);
  if (call) await pursue(deps, call);
}

/**
 * Takes the next step for a watched call: an errand, a wait, or the end of its checks. It may be repeated.
 * Gives when to look again, or nothing if there is no more to learn.
 */
export async function pursue(deps: RecordingDeps, call: WatchedCall): Promise<number | undefined> {
  const { watch, receipt, tool } = call;
  const now = Date.now();
  const checkUntil = Date.parse(receipt.checkUntil ?? '');
  let doubt = watch.doubt;

  const errand = nextErrand(call, receipt, watch.round, Math.max(now, watch.runAt));
  if (errand) {
    if (await schedule(deps, call, errand)) return dueAfter(Math.max(now, watch.runAt), checkUntil);
    doubt = `the arguments of the ${errand.purpose} could not be worked out`;
  }

  const { webhook } = tool.effect ?? {};
  if (receipt.verification === 'pending' && receipt.checkUntil !== undefined) {
    const awaitsEvent = receipt.outcome === 'unknown' ? webhook : webhook?.verifiedWhen;
    if (awaitsEvent && now < checkUntil) return checkUntil;
    await deps.commits.commit(
      {
        entry: {
          format: 1,
          kind: 'checks_ended',
          entryId: entryIdOf(receipt.id, 'checks_ended', receipt.checkUntil),
          workspace: receipt.workspace,
          receiptId: receipt.id,
          checkUntil: receipt.checkUntil,
          tries: watch.round,
          reason: doubt ?? (awaitsEvent ? 'no event settled it in time' : 'no check was answered in time'),
        },
      },
      watch.traceparent,
    );
  }

  const wasRefused = receipt.outcome === 'failed' && receipt.evidence.length === 0 && !receipt.resolution;
  const eventsUntil = webhook && !wasRefused ? Date.parse(receipt.receivedAt) + webhook.windowMs : 0;
  return now < eventsUntil ? eventsUntil : undefined;
}

/** False if the errand's arguments cannot be had. */
async function schedule(
  deps: RecordingDeps,
  { watch, receipt, tool, connection, known, argumentsText }: WatchedCall,
  { purpose, notAfter }: { purpose: ErrandPurpose; notAfter: number },
): Promise<boolean> {
  const reading = purpose === 'resend' ? undefined : tool.effect?.[purpose];
  const args = reading && readingArgumentsOf(reading, known);
  const text = reading ? args && stringifyJson(args) : argumentsText;
  if (text === undefined) return false;
  const { workspace, partition, receiptId, round, runAt } = watch;
  const errand = {
    v: 1 as const,
    traceparent: watch.traceparent ?? undefined,
    workspace,
    receiptId,
    purpose,
    round,
    tool: reading?.tool ?? tool.id,
    arguments: text,
    baseUrl: connection.baseUrl,
    account: connection.broker && revocableOf(connection),
    snapshotVersion: receipt.snapshotVersion ?? 0,
    keyId: receipt.keyId,
    caseId: receipt.caseId,
    agent: receipt.openedBy ?? receipt.agent,
    notAfter,
  };
  const options = { id: `${receiptId}-${purpose}-${round}`, delayMs: Math.max(runAt - Date.now(), 0) };
  await deps.errands.add(partition, errand, options).catch((error: unknown) => {
    // The sweep tries again. To fail here would hold up `outcomes` just when Redis is full.
    if (!(error instanceof NotReady)) throw error;
  });
  return true;
}
