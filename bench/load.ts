import assert from 'node:assert/strict';
import autocannon from 'autocannon';
import { usageOfTree } from './processes.js';
import type { Subject } from './subjects.js';
import { ORDER_ID, type Request } from './workload.js';

export interface Figures {
  callsPerSecond: number;
  cpuMsPerCall: number;
  p50Ms: number;
  p99Ms: number;
  residentMb: number;
}

export interface Target {
  subject: Subject;
  /** `n` is never the same twice. */
  request: (n: number) => Request;
  /** Is shown each good answer, and may still find it wrong. */
  accepts?: (body: string) => boolean;
}

let callsMade = 0;

/** Keeps every connection busy for a while. Throws unless each answer was a success. */
export async function measure(
  { subject, request, accepts }: Target,
  connections: number,
  seconds: number,
): Promise<Figures> {
  const latenciesMs: number[] = [];
  let bad: string | undefined;
  const onResponse = (status: number, body: string): void => {
    if (status !== 200 || !body.includes(ORDER_ID) || accepts?.(body) === false) bad ??= `${status} ${body}`;
  };
  const requests = [{ setupRequest: (base: object) => ({ ...base, ...request(++callsMade) }), onResponse }];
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
  assert(
    errors === 0 && latenciesMs.length > 0,
    `${subject.url}: ${errors} requests failed, ${latenciesMs.length} were answered`,
  );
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
