import { pause } from '#libs/async';
import { type ErrorBody, errorBody, JSON_DEPTH_MAX, type Step } from '#libs/contracts';
import type { Answer, Credential, Exchange, Repeatable } from '#libs/egress';
import { type Json, JsonError, parseJson } from '#libs/json';
import { Breach, type Dialogue, type Plan, type WorkerConnection } from '#libs/trusted-worker';
import { BOUNDS, type VendorAnswer } from '#libs/trusted-worker-sdk';
import type { Departure, Health } from '../carrier.js';
import { healthOf, isDefiniteRefusal, isSuccess } from '../ending.js';
import { retryWaitMs } from '../retry.js';
import { type Ask, openWorker, workerFaultOf } from './ask.js';

/** A request that is begun with less time would most likely end as `unknown`. */
const STEP_MS_MIN = 1000;

const OUT_OF_TIME = errorBody('deadline_exceeded', 'the sequence ran out of time');
const TURNED_BACK = errorBody(
  'interrupted',
  'the gateway stopped the sequence: its key or connection was withdrawn, or the gateway could not keep its record',
);

export interface Journey extends Departure {
  connection: WorkerConnection;
  dialogue: Dialogue;
  leftMs: number;
  /** Keeps the steps where they outlast this replica. */
  note(steps: Step[]): Promise<boolean>;
  mayGoOn(): Promise<boolean>;
}

/** Who had the last word. The message of `stopped` is a clause. */
export type End =
  | { kind: 'result'; result: Json }
  | { kind: 'error'; message: string }
  | { kind: 'stopped'; error: ErrorBody };

export interface Travelled {
  end: End;
  steps: Step[];
  /** To the last step, if it had one. */
  answer?: Answer;
  health: Health;
}

/** Asks the worker for each step and makes it, until the worker is done or dispatch must stop. */
export function travel(journey: Journey): Promise<Travelled> {
  return new Sequence(journey).run();
}

class Sequence {
  private readonly steps: Step[] = [];
  private readonly endsAt: number;
  private answer?: Answer;
  private health: Health = 'neither';

  constructor(private readonly journey: Journey) {
    this.endsAt = performance.now() + journey.leftMs;
  }

  async run(): Promise<Travelled> {
    const ask = await openWorker(this.journey, this.journey.connection);
    let end: End | undefined = typeof ask === 'function' ? undefined : stopped(ask);
    try {
      while (!end) end = await this.turn(ask as Ask);
    } catch (error) {
      if (!(error instanceof Breach)) throw error;
      end = stopped(errorBody('worker_error', `the worker ${error.message}`));
    }
    return { end, steps: this.steps, answer: this.answer, health: this.health };
  }

  private async turn(ask: Ask): Promise<End | undefined> {
    const { dialogue } = this.journey;
    const question = dialogue.question();
    if (this.leftMs <= 0) return stopped(OUT_OF_TIME);
    // The worker keeps nothing, so asking it twice is as safe as a read.
    const { exchange } = await this.tried('read', () => ask(question, Math.min(this.leftMs, BOUNDS.replyMs)));
    const fault = workerFaultOf(exchange);
    if (fault) {
      // A worker that chokes on one agent's arguments must not open the breaker for all.
      if (fault.retryable) this.health = 'failing';
      return stopped(fault);
    }
    const next = dialogue.read((exchange as Answer).result?.body ?? '');
    return next.kind === 'request' ? this.make(next.plan) : next;
  }

  private async make({ request, host, writes, withCredential }: Plan): Promise<End | undefined> {
    const { journey, steps } = this;
    const { deps, connection, signal } = journey;
    const planned = { method: request.method, host, writes, trust: 'gateway_observed' } as const;
    const sentAt = new Date().toISOString();
    // Noted before the fence and the first byte. If this replica dies, the step stays as it is noted here.
    const obstacle = !this.hasTimeAfter(0)
      ? OUT_OF_TIME
      : !(
          (await journey.note([...steps, { ...planned, outcome: 'unknown', sentAt }])) &&
          (await journey.mayGoOn())
        ) && TURNED_BACK;
    if (obstacle) {
      this.answer = undefined;
      steps.push({ ...planned, outcome: 'not_sent' });
      return stopped(obstacle);
    }

    const credential = withCredential
      ? journey.credential
      : journey.credential && scrubbingOnly(journey.credential);
    const repeatable = writes ? 'never' : 'read';
    const { showHeaders } = connection.trustedWorker;
    const { exchange, tries } = await this.tried(repeatable, () =>
      deps.egress.send(connection, request, credential, signal, {
        timeoutMs: this.leftMs,
        repeatable,
        showHeaders,
      }),
    );
    const outcome = outcomeOf(exchange, writes);
    const answer = (this.answer = exchange.kind === 'answered' ? exchange : undefined);
    this.health = healthOf(exchange);
    steps.push({
      ...planned,
      outcome,
      vendorStatus: answer?.status,
      vendorRequestId: answer?.requestId,
      redirects: answer?.redirects,
      ...(tries > 1 && { tries }),
      ...(outcome !== 'not_sent' && { sentAt, endedAt: new Date().toISOString() }),
    });
    await journey.note(steps);

    if (exchange.kind !== 'answered')
      return stopped(
        errorBody(exchange.kind === 'unknown' ? 'outcome_unknown' : exchange.code, exchange.reason),
      );
    // Nothing that the worker could say would settle this write, and it must not plan the write again.
    if (outcome === 'unknown')
      return stopped(errorBody('vendor_error', `the vendor answered ${exchange.status}`));
    journey.dialogue.add(shownOf(exchange));
    return undefined;
  }

  /** Sends, and again while that is safe and may help. */
  private async tried(repeatable: Repeatable, send: () => Promise<Exchange>) {
    const { journey } = this;
    for (let tries = 1, waitedMs = 0; ; tries++) {
      const exchange = await send();
      const waitMs = retryWaitMs({ exchange, tries, waitedMs }, repeatable);
      if (waitMs === undefined || !this.hasTimeAfter(waitMs)) return { exchange, tries };
      await pause(waitMs, journey.signal);
      if (journey.signal.aborted || !(await journey.mayGoOn())) return { exchange, tries };
      waitedMs += waitMs;
    }
  }

  private get leftMs(): number {
    return Math.floor(this.endsAt - performance.now());
  }

  private hasTimeAfter(waitMs: number): boolean {
    return this.leftMs - waitMs > Math.min(STEP_MS_MIN, this.journey.connection.timeoutMs / 10);
  }
}

function stopped(error: ErrorBody): End {
  return { kind: 'stopped', error };
}

function outcomeOf(exchange: Exchange, writes: boolean): Step['outcome'] {
  if (exchange.kind !== 'answered') return exchange.kind;
  if (isSuccess(exchange)) return 'succeeded';
  return writes && !isDefiniteRefusal(exchange.status) ? 'unknown' : 'failed';
}

/** A host may echo what an earlier step sent it. */
function scrubbingOnly(credential: Credential): Credential {
  return {
    putOn: () => Promise.resolve(undefined),
    scrubber: () => credential.scrubber(),
    renew: () => Promise.resolve(false),
  };
}

function shownOf({ status, headers = {}, result, bodyFault: fault }: Answer): VendorAnswer {
  if (result?.encoding !== 'json')
    return { status, headers, fault, ...(result && { [result.encoding]: result.body }) };
  try {
    return { status, headers, json: parseJson(result.body, JSON_DEPTH_MAX) };
  } catch (error) {
    if (error instanceof JsonError) return { status, headers, text: result.body };
    throw error;
  }
}
