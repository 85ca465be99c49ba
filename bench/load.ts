import assert from 'node:assert/strict';
import autocannon from 'autocannon';
import { usageOfTree } from './processes.js';
import type { Subject } from './subjects.js';
import { mcpCall, ORDER_ID } from './workload.js';

export interface Figures {
  callsPerSecond: number;
  cpuMsPerCall: number;
  p50Ms: number;
  p99Ms: number;
  residentMb: number;
}

export interface Load {
  tool: string;
  connections: number;
  seconds: number;
}

// Never the same twice, so that no verdict can be remembered.
let callsMade = 0;

/** Keeps every connection busy for a while. Throws unless each answer was a success. Adds each receipt's id to `receipts`. */
export async function measure(
  subject: Subject,
  { tool, connections, seconds }: Load,
  receipts: Set<string>,
): Promise<Figures> {
  const latenciesMs: number[] = [];
  let bad: string | undefined;
  const onResponse = (status: number, body: string): void => {
    const receipt = /rcpt_[0-9a-f]{32}/.exec(body)?.[0];
    if (
      status !== 200 ||
      !body.includes(ORDER_ID) ||
      (subject.checkReceipts && (!receipt || receipts.has(receipt)))
    )
      bad ??= `${status} ${body}`;
    if (receipt) receipts.add(receipt);
  };
  const requests = [
    {
      setupRequest: (request: object) => ({ ...request, ...mcpCall(tool, subject.key, ++callsMade) }),
      onResponse,
    },
  ];
  const before = usageOfTree(subject.pid);
  const { errors, duration } = await new Promise<autocannon.Result>((resolve, reject) => {
    const settle = (error: Error | null, result: autocannon.Result): void =>
      error ? reject(error) : resolve(result);
    autocannon({ url: subject.url, connections, duration: seconds, requests }, settle).on(
      'response',
      (_client, _status, _bytes, ms) => latenciesMs.push(ms),
    );
  });
  const after = usageOfTree(subject.pid);
  assert.equal(bad, undefined, `an answer was not a success: ${bad ?? ''}`);
  assert(errors === 0 && latenciesMs.length > 0, 'requests failed or timed out');
  return {
    callsPerSecond: latenciesMs.length / duration,
    cpuMsPerCall: (after.cpuMs - before.cpuMs) / latenciesMs.length,
    p50Ms: quantile(latenciesMs, 0.5),
    p99Ms: quantile(latenciesMs, 0.99),
    residentMb: after.residentBytes / 1e6,
  };
}

export function quantile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)] ?? NaN;
}
