import type { Dialect } from '#libs/contracts';
import type { JsonObject } from '#libs/json';
import { errorEvent } from '../errors.js';
import { isErrorEvent } from '../reply/meter.js';
import type { Frame, Rewriter } from '../reply/stream-relay.js';
import { failureIn, malformed } from './provider-reply.js';

/** What both directions share: errors, signs of life, and closing once. */
export abstract class TranslatedStream implements Rewriter {
  /** Stands for a frame with no translation, so that a long spell of thinking does not time out. */
  protected abstract readonly keepAlive: string;
  private closed = false;

  constructor(private readonly caller: Dialect) {}

  frame({ data, event }: Frame): string {
    if (this.closed) return '';
    if (!data) return this.keepAlive;
    if (data === '[DONE]') return this.end();
    if (!event) throw malformed('an event is not a JSON object');
    if (!isErrorEvent(event)) return this.event(event, data);
    this.closed = true;
    return errorEvent(this.caller, failureIn(event));
  }

  end(): string {
    if (this.closed) return '';
    this.closed = true;
    return this.closing();
  }

  protected abstract event(event: JsonObject, json: string): string;
  protected abstract closing(): string;
}
