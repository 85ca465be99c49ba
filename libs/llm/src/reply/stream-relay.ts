import { type Dialect, type ErrorBody, errorBody, Refusal } from '#libs/contracts';
import type { JsonObject } from '#libs/json';
import { streamError } from '../errors.js';
import { HELD_BYTES_MAX } from '../limits.js';
import { parsedObject } from '../loose.js';
import { dataOf, FrameSplitter } from './frames.js';
import type { Meter } from './meter.js';
import { type Head, type Metered, NO_BYTES, type Relay } from './relay.js';
import { Summary } from './summary.js';

export interface Frame {
  bytes: Buffer;
  data: string | undefined;
  /** The data, if it is a JSON object. */
  event: JsonObject | undefined;
}

/** Turns the provider's frames, once metered, into the caller's. It may throw a `Refusal`. */
export interface Rewriter {
  frame(frame: Frame): Buffer | string;
  /** The provider's stream ended well. */
  end(): string;
}

const TOO_LARGE = errorBody('vendor_error', `The provider sent an event of over ${HELD_BYTES_MAX} bytes.`);
const CUT_SHORT = errorBody('vendor_error', "The provider's stream ended before the reply was complete.");

/** Passes on whole frames only, so that an error of ours can follow at any point. */
export class StreamRelay implements Relay {
  readonly streamed = true;
  state: Relay['state'] = 'open';
  private readonly splitter = new FrameSplitter();
  private readonly noted = new Summary();

  constructor(
    readonly head: Head,
    private readonly caller: Dialect,
    private readonly meter: Meter,
    private readonly rewriter: Rewriter,
  ) {}

  push(chunk: Buffer): Buffer {
    if (this.state !== 'open') return NO_BYTES;
    const out = this.splitter.push(chunk).map((bytes) => this.relay(frameOf(bytes)));
    if (this.splitter.heldBytes > HELD_BYTES_MAX) out.push(this.refuse(TOO_LARGE));
    return out.length > 1 ? Buffer.concat(out) : (out[0] ?? NO_BYTES);
  }

  end(): Buffer {
    // A last frame may lack its blank line. One that was cut inside its data is dropped.
    const rest = this.splitter.rest();
    const frame = frameOf(Buffer.concat([rest, Buffer.from('\n\n')]));
    const whole = frame.event !== undefined || frame.data === '[DONE]';
    const last = whole ? this.relay(frame) : NO_BYTES;
    if (this.meter.ending === undefined) return Buffer.concat([last, this.refuse(CUT_SHORT)]);
    const closing = this.meter.ending === 'succeeded' ? this.rewritten(() => this.rewriter.end()) : NO_BYTES;
    if (this.state === 'open') this.state = this.meter.ending;
    return Buffer.concat([last, closing]);
  }

  fail(error: ErrorBody): Buffer {
    // A connection that drops after the last event has lost nothing, and a retry would be paid for twice.
    return this.meter.ending ? this.end() : this.refuse(error);
  }

  usage(): Metered {
    return this.meter.read();
  }

  summary(): Summary {
    return this.noted;
  }

  private refuse(error: ErrorBody): Buffer {
    if (this.state !== 'open') return NO_BYTES;
    this.state = 'failed';
    this.splitter.rest();
    return Buffer.from(streamError(this.caller, error));
  }

  private relay(frame: Frame): Buffer {
    if (frame.bytes.length > HELD_BYTES_MAX) return this.refuse(TOO_LARGE);
    if (frame.event) this.noted.note(frame.event);
    return this.rewritten(() => {
      if (frame.event) this.meter.event(frame.event);
      else if (frame.data === '[DONE]') this.meter.ending ??= 'succeeded';
      return this.rewriter.frame(frame);
    });
  }

  private rewritten(write: () => Buffer | string): Buffer {
    if (this.state !== 'open') return NO_BYTES;
    try {
      const out = write();
      return typeof out === 'string' ? Buffer.from(out) : out;
    } catch (error) {
      if (error instanceof Refusal) return this.refuse(error.body);
      throw error;
    }
  }
}

function frameOf(bytes: Buffer): Frame {
  const data = dataOf(bytes);
  return { bytes, data, event: data === undefined || data === '[DONE]' ? undefined : parsedObject(data) };
}
