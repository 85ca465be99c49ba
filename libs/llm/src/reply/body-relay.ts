import { type Dialect, type ErrorBody, errorBody, NO_TOKENS, Refusal } from '#libs/contracts';
import { errorReply } from '../errors.js';
import { HELD_BYTES_MAX } from '../limits.js';
import { parsedObject } from '../loose.js';
import type { Meter } from './meter.js';
import { Pile } from './pile.js';
import { type Head, type Metered, NO_BYTES, type Relay } from './relay.js';
import { Summary } from './summary.js';
import { UsageScanner } from './usage-scanner.js';

const SUMMARIZED_BYTES_MAX = 256 * 1024;
const TOO_LARGE = errorBody('vendor_error', `The provider's reply is over ${HELD_BYTES_MAX} bytes.`);

/**
 * An answer that is not a stream. It passes as it comes, unless `rewrite` needs the whole of it, which
 * may throw a `Refusal`. There is no meter for an error status, since providers do not bill those.
 */
export class BodyRelay implements Relay {
  readonly streamed = false;
  state: Relay['state'] = 'open';
  private readonly scanner = new UsageScanner();
  private readonly pile = new Pile();
  private started = false;
  private readonly kept: Buffer[] = [];
  private bytes = 0;

  constructor(
    public head: Head,
    private readonly caller: Dialect,
    private readonly meter: Meter | undefined,
    private readonly rewrite?: (body: string) => string,
  ) {}

  push(chunk: Buffer): Buffer {
    if (this.state !== 'open') return NO_BYTES;
    this.scanner.push(chunk);
    if ((this.bytes += chunk.length) <= SUMMARIZED_BYTES_MAX) this.kept.push(chunk);
    else this.kept.length = 0;
    this.meter?.body(chunk.length, this.scanner.usage);
    if (!this.rewrite) {
      this.started ||= chunk.length > 0;
      return chunk;
    }
    if (this.pile.length + chunk.length > HELD_BYTES_MAX) return this.refuse(TOO_LARGE);
    this.pile.add(chunk);
    return NO_BYTES;
  }

  end(): Buffer {
    if (this.state !== 'open') return NO_BYTES;
    try {
      const body = this.rewrite?.(new TextDecoder().decode(this.pile.take())) ?? '';
      this.state = this.meter ? 'succeeded' : 'failed';
      return Buffer.from(body);
    } catch (error) {
      if (error instanceof Refusal) return this.refuse(error.body);
      throw error;
    }
  }

  fail(error: ErrorBody): Buffer | undefined {
    if (this.state !== 'open') return NO_BYTES;
    this.state = 'failed';
    return this.started ? undefined : this.refuse(error);
  }

  usage(): Metered {
    return this.meter?.read() ?? { tokens: { ...NO_TOKENS }, partial: false };
  }

  summary(): Summary {
    const body = this.meter && parsedObject(new TextDecoder().decode(Buffer.concat(this.kept)));
    return new Summary().note(body ?? {});
  }

  private refuse(error: ErrorBody): Buffer {
    const { body, ...head } = errorReply(this.caller, error);
    this.head = head;
    this.state = 'failed';
    this.pile.take();
    return body;
  }
}
