import assert from 'node:assert/strict';
import { viewsOf } from '#libs/responses';
import { Dialogue } from '#libs/trusted-worker';
import type { ErrandReport, MakeCarrier } from '../carrier.js';
import type { Route } from '../request.js';
import { falseInOutage, RECORDING_MS } from '../tries.js';
import { travel, type Travelled } from './sequence.js';
import { endingAfter, resultOf } from './verdict.js';

const always = (): Promise<boolean> => Promise.resolve(true);

/** A sequence of requests, which the connection's worker plans and dispatch makes. */
export const trustedWorkerCarrier: MakeCarrier = (route, receiptId, args) => {
  const { tool } = route;
  const { trustedWorker, timeoutMs } = route.connection;
  assert(trustedWorker, 'a connection of this target has no worker');
  const connection = { ...route.connection, trustedWorker };
  const dialogue = new Dialogue(connection, tool, receiptId, args);
  return {
    async call(fenced) {
      const { deps, home, permit, attempt } = fenced;
      const travelled = await travel({
        ...fenced,
        connection,
        dialogue,
        leftMs: Math.min(timeoutMs, fenced.leftMs - Math.min(RECORDING_MS, fenced.leftMs / 4)),
        note: (steps) => deps.ringOf(home.partition).steps.note(permit, attempt, steps).catch(falseInOutage),
        mayGoOn: () => fenced.mayGoOn().catch(falseInOutage),
      });
      return { ending: endingAfter(permit, tool, travelled), health: travelled.health };
    },
    // Only a read tool is sent on an errand, and it can plan only reads.
    async errand(departure) {
      const travelled = await travel({
        ...departure,
        connection,
        dialogue,
        leftMs: timeoutMs,
        note: always,
        mayGoOn: always,
      });
      return { report: reportOf(route, travelled), health: travelled.health };
    },
  };
};

function reportOf({ tool }: Route, { end, answer, steps }: Travelled): ErrandReport {
  if (end.kind === 'stopped') return { fault: end.error.message };
  const { requestId, retryAfterMs, status = 0 } = answer ?? {};
  // The worker's message may quote a value, and a fault goes in the ledger.
  if (end.kind === 'error')
    return status >= 300
      ? { answer: { status, requestId }, retryAfterMs }
      : { fault: 'the worker gave an error' };
  if (steps.length === 0) return { fault: 'the worker asked the vendor nothing' };
  const result = resultOf(end.result);
  return {
    answer: {
      status: 200,
      requestId,
      result: tool.response ? viewsOf(tool.response, result, true).read() : result,
    },
  };
}
