import { setTimeout as sleep } from 'node:timers/promises';
import { Connections } from './connections.js';
import { ORDER_ID, type Request } from './workload.js';

const TICK_MS = 10;
const CONNECTIONS_MAX = 4096;

export interface Arrival {
  /** Milliseconds after the start at which it was due. */
  dueMs: number;
  /** From then to its answer, so time spent waiting for a connection counts. */
  ms: number;
  /** `shed` is `overloaded` with a `Retry-After`. */
  kind: 'served' | 'shed' | 'other';
  hasReceipt: boolean;
  fault?: string;
}

let callsMade = 0;

/** Sends calls at a fixed rate, however slowly they are answered, as many separate clients would. */
export async function arrive(
  url: string,
  request: (n: number) => Request,
  perSecond: number,
  seconds: number,
): Promise<Arrival[]> {
  const pool = new Connections(url, CONNECTIONS_MAX);
  const startedAt = performance.now();
  const elapsedMs = (): number => performance.now() - startedAt;
  const send = async (dueMs: number): Promise<Arrival> => {
    const { statusCode, headers, text } = await pool.send(request(++callsMade));
    const timed = { dueMs, ms: elapsedMs() - dueMs, hasReceipt: text.includes('rcpt_') };
    if (text.includes(ORDER_ID)) return { ...timed, kind: 'served' };
    if (text.includes('overloaded') && headers['retry-after']) return { ...timed, kind: 'shed' };
    return { ...timed, kind: 'other', fault: `${statusCode} ${text}` };
  };
  const sent: Promise<Arrival>[] = [];
  while (sent.length < perSecond * seconds) {
    const dueMs = (sent.length * 1000) / perSecond;
    if (dueMs > elapsedMs()) await sleep(TICK_MS);
    else {
      const lost = (error: unknown): Arrival => ({
        dueMs,
        ms: NaN,
        kind: 'other',
        hasReceipt: false,
        fault: String(error),
      });
      sent.push(send(dueMs).catch(lost));
    }
  }
  return Promise.all(sent).finally(() => pool.close());
}
