import { type ErrorBody, errorBody, type Outcome } from '#libs/contracts';
import { GaveUp, notSentBy, reasonOf } from '#libs/egress';
import { Flow, type Flowed, HUNG_UP, type Sink } from '#libs/flow';
import {
  type Headers,
  isRetryableStatus,
  type Metered,
  type Prepared,
  type Relay,
  type Summary,
} from '#libs/llm';
import type { Outlet } from './outlet.js';

export interface Ending {
  outcome: Outcome;
  /** Absent where the provider bills nothing. */
  used?: Metered;
  /** Why it was not sent. */
  errorCode?: string;
  /** Sends the last of the answer. It waits for the settlement, so that a caller's next look at its budget is exact. */
  finish(): void;
}

/** One exchange with a provider, from its status to its ending. It never sees the prompt. */
export class Exchange implements Sink {
  readonly flow: Flow;
  private relay?: Relay;
  /** The provider's, once it has come. */
  status?: number;

  constructor(
    private readonly reply: Prepared['reply'],
    private readonly outlet: Outlet,
  ) {
    this.flow = new Flow(outlet.response, this);
  }

  head(status: number, headers: Headers): void {
    this.status = status;
    this.relay = this.reply.relay(status, headers);
    // While there is a fallback, a stream that has said nothing can still be replaced.
    if (this.relay.streamed && this.outlet.fallback === undefined) this.outlet.begin(this.relay.head);
  }

  data(chunk: Buffer): void {
    const relay = this.relay as Relay;
    const bytes = relay.push(chunk);
    if (relay.streamed) this.outlet.events(relay.head, bytes);
    else this.outlet.body(relay.head, bytes);
    if (relay.state !== 'open') this.flow.abort(new GaveUp('its answer could not be passed on'));
  }

  endingOf(flowed: Flowed): Ending {
    const { relay, outlet, status = 0 } = this;
    if (flowed.kind === 'unwritten') {
      const { code, reason } = notSentBy(flowed.fault);
      return notSent(outlet, errorBody(code, `The call was not sent: ${reason}.`), true);
    }
    const fault = flowed.kind === 'ended' ? undefined : flowed.fault;
    if (!relay) {
      const used = this.reply.unanswered();
      return { outcome: 'unknown', used, finish: () => outlet.refuse(lost(fault), true) };
    }
    const billed = status >= 200 && status < 300;
    if (fault === undefined || relay.state !== 'open') {
      const last = relay.end();
      const succeeded = relay.state === 'succeeded';
      return {
        outcome: succeeded ? 'succeeded' : 'failed',
        used: billed ? relay.usage() : undefined,
        finish: () => outlet.end(relay.head, last, !succeeded && (billed || isRetryableStatus(status))),
      };
    }
    const used = billed ? relay.usage() : undefined;
    // Some clients hang up as soon as they have the last event.
    const outcome = fault === HUNG_UP && used?.partial === false ? 'succeeded' : 'failed';
    return { outcome, used, finish: () => this.breakOff(relay, lost(fault)) };
  }

  /** A provider may repeat its key anywhere, so this is scrubbed as the answer is. */
  summary(): Partial<Pick<Summary, 'id' | 'model' | 'finishReasons'>> {
    const { id, model, finishReasons } = this.relay?.summary() ?? {};
    const scrubbed = (text: string): string => this.outlet.scrubber?.text(text) ?? text;
    return {
      id: id && scrubbed(id),
      model: model && scrubbed(model),
      finishReasons: finishReasons?.map(scrubbed),
    };
  }

  private breakOff(relay: Relay, error: ErrorBody): void {
    const { outlet } = this;
    if (!outlet.begun) return outlet.refuse(error, true);
    const last = relay.streamed ? relay.fail(error) : undefined;
    if (last) outlet.end(relay.head, last, false);
    else outlet.response.destroy();
  }
}

export function notSent(outlet: Outlet, error: ErrorBody, mayFallBack: boolean): Ending {
  return { outcome: 'not_sent', errorCode: error.code, finish: () => outlet.refuse(error, mayFallBack) };
}

function lost(fault: unknown): ErrorBody {
  return errorBody('vendor_error', `The call was sent, but ${reasonOf(fault)}.`, { retryable: true });
}
