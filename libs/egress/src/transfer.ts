import type { Dispatcher } from 'undici';
import { oncePer, RESPONSE_BYTES_MAX } from '#libs/contracts';
import type { Outgoing } from './outgoing.js';

export type ResponseHeaders = Partial<Record<string, string | string[]>>;

export interface Received {
  kind: 'received';
  status: number;
  headers: ResponseHeaders;
  /** The whole body, or what kept it from arriving. */
  body: Buffer | { fault: unknown };
}

export type Transferred = Received | { kind: 'unwritten' | 'unanswered'; fault: unknown };

/** A response before its body. `path` is the one that answered, with no query. */
export type Head = Pick<Received, 'status' | 'headers'> & { path: string };

/** For a protocol that needs more than the whole answer at its end. Nothing that it is given has been scrubbed. */
export interface Tap {
  /** May give a reader, which then takes the body as it arrives. Neither may throw. */
  open(head: Head): ((chunk: Buffer) => void) | undefined;
  hangUp: AbortSignal;
}

/** A fault of our own finding. Its message completes "the call was sent, but …", and is safe to show. */
export class GaveUp extends Error {}

export const TOO_LARGE = `its answer is larger than ${RESPONSE_BYTES_MAX / 2 ** 20} MiB`;

// Many calls share a signal, and each listener on it makes the next one slower to add.
const transfersUnder = oncePer((signal: AbortSignal) => {
  const transfers = new Set<Transfer>();
  signal.addEventListener('abort', () => transfers.forEach((each) => each.stop()), { once: true });
  return transfers;
});

/** Writes a request at most once, and collects the response. */
export function transfer(
  dispatcher: Dispatcher,
  outgoing: Outgoing,
  timeoutMs: number,
  signal: AbortSignal,
  tap?: Tap,
): Promise<Transferred> {
  return new Promise((resolve) => {
    const transfers = transfersUnder(signal);
    const timer = setTimeout(() => handler.giveUp(`the vendor took longer than ${timeoutMs} ms`), timeoutMs);
    const hangUp = (): void => handler.giveUp('the gateway hung up');
    const open =
      tap && ((head: Omit<Head, 'path'>) => tap.open({ ...head, path: outgoing.path.replace(/\?.*/s, '') }));
    const handler = new Transfer(open, (transferred) => {
      clearTimeout(timer);
      tap?.hangUp.removeEventListener('abort', hangUp);
      transfers.delete(handler);
      resolve(transferred);
    });
    transfers.add(handler);
    tap?.hangUp.addEventListener('abort', hangUp);
    if (signal.aborted) handler.stop();
    else if (tap?.hangUp.aborted) hangUp();
    else dispatcher.dispatch(outgoing, handler);
  });
}

class Transfer implements Dispatcher.DispatchHandler {
  /** Set just before the first byte is written. */
  private controller?: Dispatcher.DispatchController;
  private head?: { status: number; headers: ResponseHeaders };
  private readonly chunks: Buffer[] = [];
  private reader?: (chunk: Buffer) => void;
  private bytes = 0;
  private ended = false;

  constructor(
    private readonly open: ((head: Omit<Head, 'path'>) => ReturnType<Tap['open']>) | undefined,
    private readonly onEnd: (transferred: Transferred) => void,
  ) {}

  stop(): void {
    this.giveUp('the gateway was stopping');
  }

  giveUp(reason: string): void {
    const fault = new GaveUp(reason);
    this.fail(fault);
    this.controller?.abort(fault);
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    // undici keeps a request queued while it connects, and can queue one again when a socket closes.
    if (this.ended || this.controller) controller.abort(new GaveUp('the connection was closed'));
    else this.controller = controller;
  }

  onResponseStart(_: unknown, status: number, headers: ResponseHeaders): void {
    if (status < 200) return;
    this.head = { status, headers };
    this.reader = this.open?.(this.head);
  }

  onResponseData(_: unknown, chunk: Buffer): void {
    this.bytes += chunk.length;
    if (this.bytes > RESPONSE_BYTES_MAX) this.giveUp(TOO_LARGE);
    else if (this.reader) this.reader(chunk);
    else this.chunks.push(chunk);
  }

  onResponseEnd(): void {
    if (this.head) this.end({ kind: 'received', ...this.head, body: Buffer.concat(this.chunks) });
  }

  onResponseError(_: unknown, error: Error): void {
    this.fail(error);
  }

  private fail(fault: unknown): void {
    if (this.head) this.end({ kind: 'received', ...this.head, body: { fault } });
    else this.end({ kind: this.controller ? 'unanswered' : 'unwritten', fault });
  }

  private end(transferred: Transferred): void {
    if (this.ended) return;
    this.ended = true;
    this.onEnd(transferred);
  }
}
