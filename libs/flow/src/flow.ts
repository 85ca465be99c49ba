import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import type { Readable, Writable } from 'node:stream';
import type { Dispatcher } from 'undici';

const KEPT_BODY_BYTES_MAX = 64 * 1024;

/** The fault of a flow whose caller went away. */
export const HUNG_UP = new Error('the caller hung up');

/** What is needed of a server's request and its response. */
export type Incoming = Readable & Pick<IncomingMessage, 'url' | 'headers' | 'complete'>;
export interface Outgoing extends Writable {
  readonly headersSent: boolean;
  writeHead(status: number, headers: OutgoingHttpHeaders): this;
  flushHeaders(): void;
}

/** What is needed of undici's dispatcher. */
export interface Sender {
  dispatch(request: Dispatcher.DispatchOptions, flow: Flow): boolean;
}

export type Controller = Pick<Dispatcher.DispatchController, 'abort' | 'pause' | 'resume'>;

export interface Post {
  origin?: string;
  path: string;
  headers: Record<string, string>;
  body: Buffer;
  /** How long the other side may stay silent. 0 is for ever. */
  silenceMsMax: number;
}

/** Takes an answer as it comes, and writes to the caller whatever it sees fit. */
export interface Sink {
  head(status: number, headers: Record<string, string | string[] | undefined>): void;
  data(chunk: Buffer): void;
}

/** `unwritten`: no byte was sent. `unanswered`: no status came. `cut`: the body did not end. */
export type Flowed = { kind: 'ended' } | { kind: 'unwritten' | 'unanswered' | 'cut'; fault: unknown };

/** One request made for a caller. It is read no faster than the caller reads, and ends if the caller does. */
export class Flow implements Dispatcher.DispatchHandler {
  readonly done: Promise<Flowed>;
  private settle?: (flowed: Flowed) => void;
  /** Set just before the first byte is written. */
  private controller?: Controller;
  private answered = false;
  /** The chunks of the read in progress. */
  private readonly gathered: Buffer[] = [];
  private readonly onDrain = (): void => this.controller?.resume();
  private readonly onClose = (): void => this.abort(HUNG_UP);

  constructor(
    private readonly caller: Writable,
    private readonly sink: Sink,
  ) {
    this.done = new Promise((resolve) => (this.settle = resolve));
  }

  /** Writes the request at most once. */
  send(sender: Sender, { origin, path, headers, body, silenceMsMax }: Post): void {
    if (this.caller.destroyed) this.onClose();
    if (!this.settle) return;
    this.caller.on('drain', this.onDrain).on('close', this.onClose);
    sender.dispatch(
      {
        origin,
        path,
        method: 'POST',
        headers: { ...headers, 'content-length': String(body.length) },
        // undici holds a buffer until the answer ends, and a stream can last for minutes.
        body: body.length > KEPT_BODY_BYTES_MAX ? (emptying([body]) as unknown as Buffer) : body,
        headersTimeout: silenceMsMax,
        bodyTimeout: silenceMsMax,
      },
      this,
    );
  }

  abort(fault: Error): void {
    if (!this.settle) return;
    this.onResponseError(undefined, fault);
    this.controller?.abort(fault);
  }

  onRequestStart(controller: Controller): void {
    // undici keeps a request queued while it connects, and can queue one again when a socket closes.
    if (!this.settle || this.controller) controller.abort(new Error('the connection was closed'));
    else this.controller = controller;
  }

  onResponseStart(_: unknown, status: number, headers: Parameters<Sink['head']>[1]): void {
    if (status < 200) return;
    this.answered = true;
    this.sink.head(status, headers);
  }

  // One read can hold hundreds of a stream's chunks. They go on together, and none waits for the next read.
  onResponseData(_: unknown, chunk: Buffer): void {
    if (this.gathered.push(chunk) === 1) queueMicrotask(() => this.passOn());
  }

  onResponseEnd(): void {
    this.end({ kind: 'ended' });
  }

  onResponseError(_: unknown, fault: Error): void {
    this.end({ kind: this.answered ? 'cut' : this.controller ? 'unanswered' : 'unwritten', fault });
  }

  private passOn(): void {
    const chunks = this.gathered.splice(0);
    if (chunks.length === 0 || !this.settle) return;
    try {
      this.sink.data(Buffer.concat(chunks));
      if (this.caller.writableNeedDrain) this.controller?.pause();
    } catch (fault) {
      this.abort(fault as Error);
    }
  }

  private end(flowed: Flowed): void {
    this.passOn();
    this.caller.off('drain', this.onDrain).off('close', this.onClose);
    this.settle?.(flowed);
    this.settle = undefined;
  }
}

function* emptying(buffers: Buffer[]): Generator<Buffer | undefined> {
  while (buffers.length > 0) yield buffers.pop();
}
