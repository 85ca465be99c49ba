import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { type Seen, Vendor } from './vendor.js';

export interface Reply {
  status: number;
  headers?: OutgoingHttpHeaders;
  /** Sent as JSON unless it is bytes. */
  body?: unknown;
}

/** What the mock brokers share: a server on loopback, a key, and a way to make them fail. */
export abstract class MockBroker {
  static readonly KEY = 'CANARY-broker-key-5d1c';

  /** Answers in the broker's place, where it gives a reply. */
  intercept?: (request: Seen) => Reply | undefined;

  protected constructor(private readonly server: Vendor) {
    server.respond = async (request, response) => {
      const url = new URL(request.url, server.url);
      write(response, this.intercept?.(request) ?? (await this.answer(request, url)));
    };
  }

  get url(): string {
    return this.server.url;
  }

  get seen(): Seen[] {
    return this.server.seen;
  }

  stop(): Promise<void> {
    return this.server.stop();
  }

  protected abstract answer(request: Seen, url: URL): Reply | Promise<Reply>;
}

function write(response: ServerResponse, { status, headers, body }: Reply): void {
  const isJson = body !== undefined && !Buffer.isBuffer(body);
  response.writeHead(status, { ...(isJson && { 'content-type': 'application/json' }), ...headers });
  response.end(isJson ? JSON.stringify(body) : body);
}
