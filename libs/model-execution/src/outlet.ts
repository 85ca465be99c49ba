import { type Dialect, ERROR_HEADER, type ErrorBody, FALLBACK_HEADER } from '#libs/contracts';
import type { Scrubber } from '#libs/egress';
import type { Outgoing } from '#libs/flow';
import { errorReply, type Head } from '#libs/llm';

const HELD_BYTES_MAX = 256 * 1024;
// A secret may lie across two chunks of a body, so this much waits for what follows it.
const OVERLAP_BYTES = 64 * 1024;

/** The answer to edge. Every byte and header passes the scrubber. */
export class Outlet {
  scrubber?: Scrubber;
  /** The fallback that edge should try if this attempt fails before its first byte. */
  fallback?: number;
  private held: Buffer[] = [];
  private heldBytes = 0;

  constructor(
    readonly response: Outgoing,
    private readonly dialect: Dialect,
  ) {}

  get begun(): boolean {
    return this.response.headersSent;
  }

  begin({ status, headers }: Head): void {
    if (!this.begun) this.response.writeHead(status, this.scrubbedHeaders(headers)).flushHeaders();
  }

  /** Whole events of a stream go out at once. */
  events(head: Head, bytes: Buffer): void {
    if (bytes.length === 0) return;
    this.begin(head);
    this.response.write(this.scrubbed(bytes));
  }

  /** A small body goes out whole, at its end, and a large one as it comes. */
  body(head: Head, bytes: Buffer): void {
    this.held.push(bytes);
    this.heldBytes += bytes.length;
    if (this.heldBytes <= HELD_BYTES_MAX) return;
    const all = this.scrubbed(Buffer.concat(this.held));
    this.held = [Buffer.from(all.subarray(-OVERLAP_BYTES))];
    this.heldBytes = OVERLAP_BYTES;
    this.begin(head);
    this.response.write(all.subarray(0, -OVERLAP_BYTES));
  }

  end(head: Head, last: Buffer, mayFallBack: boolean): void {
    const rest = this.scrubbed(Buffer.concat([...this.held, last]));
    if (!this.begun) {
      this.response.writeHead(head.status, {
        ...this.scrubbedHeaders(head.headers),
        'content-length': rest.length,
        ...(mayFallBack && this.fallback !== undefined && { [FALLBACK_HEADER]: this.fallback }),
      });
    }
    this.response.end(rest);
  }

  /** Answers with an error of our own, in place of anything held. Only before the answer has begun. */
  refuse(error: ErrorBody, mayFallBack: boolean): void {
    const { body, ...head } = errorReply(this.dialect, error);
    head.headers[ERROR_HEADER] = error.code;
    this.held = [];
    this.end(head, body, mayFallBack);
  }

  private scrubbed(bytes: Buffer): Buffer {
    return this.scrubber?.bytes(bytes) ?? bytes;
  }

  private scrubbedHeaders(headers: Head['headers']): Head['headers'] {
    const { scrubber } = this;
    if (!scrubber) return headers;
    return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, scrubber.text(value)]));
  }
}
