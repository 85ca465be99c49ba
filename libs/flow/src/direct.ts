import type { IncomingHttpHeaders } from 'node:http';
import { Readable, Writable } from 'node:stream';
import type { Controller, Flow, Incoming, Outgoing, Sender } from './flow.js';

type Listener = (request: Incoming, response: Outgoing) => void;

const listeners = new Map<string, Listener>();

/** Lets this thread's flows to `origin` reach `listener` with no socket between. Gives the function that ends this. */
export function listenDirectly(origin: string, listener: Listener): () => void {
  listeners.set(origin, listener);
  return () => void listeners.delete(origin);
}

/** Sends to `origin` directly where this thread serves it, which saves writing and parsing HTTP, or else over `remote`. */
export function senderTo(origin: string, remote: Sender): Sender {
  return {
    dispatch(request, flow) {
      const listener = listeners.get(origin);
      if (!listener) return remote.dispatch(request, flow);
      const { path: url, body } = request;
      const incoming = new Readable();
      for (const part of Buffer.isBuffer(body) ? [body] : (body as Iterable<Buffer>)) incoming.push(part);
      incoming.push(null);
      const response = new DirectResponse(flow);
      flow.onRequestStart(response.controller);
      const headers = request.headers as IncomingHttpHeaders;
      listener(Object.assign(incoming, { url, headers, complete: true }), response);
      return true;
    },
  };
}

/** Gives what is written to a flow, as undici would. The flow's pause holds back the writer, and its abort closes this. */
class DirectResponse extends Writable implements Outgoing {
  headersSent = false;
  readonly controller: Controller = {
    abort: () => this.destroy(),
    pause: () => (this.held ??= []),
    resume: () => {
      const { held = [] } = this;
      this.held = undefined;
      for (const written of held) written();
    },
  };
  /** Set while the flow is paused. */
  private held?: (() => void)[];

  constructor(private readonly flow: Flow) {
    super();
  }

  writeHead(status: number, headers: Parameters<Outgoing['writeHead']>[1]): this {
    this.headersSent = true;
    if (!this.destroyed) this.flow.onResponseStart(undefined, status, headers as IncomingHttpHeaders);
    return this;
  }

  flushHeaders(): void {
    // They went as they were written.
  }

  override _write(chunk: Buffer, _encoding: string, written: () => void): void {
    this.flow.onResponseData(undefined, chunk);
    if (this.held) this.held.push(written);
    else written();
  }

  override _final(ended: () => void): void {
    this.flow.onResponseEnd();
    ended();
  }

  override _destroy(_error: unknown, closed: () => void): void {
    if (!this.writableFinished) this.flow.onResponseError(undefined, new Error('the answer was cut short'));
    closed();
  }
}
