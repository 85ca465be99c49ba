import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';

export interface Seen {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  body: string;
  bytes: Buffer;
}

/** A vendor on loopback. It notes each request, then answers as `respond` says. */
export class Vendor {
  /** Answers 200 with the method, the URL and the body as text. */
  static readonly echo = ({ method, url, body }: Seen, response: ServerResponse): void => {
    response.writeHead(200, { 'content-type': 'application/json', 'x-request-id': 'vendor-request' });
    response.end(JSON.stringify({ method, url, body }));
  };

  readonly seen: Seen[] = [];
  respond: (request: Seen, response: ServerResponse) => unknown = Vendor.echo;
  private readonly server: Server = createServer((request, response) => {
    buffer(request).then(
      (body) => {
        const seen = {
          method: request.method ?? '',
          url: request.url ?? '',
          headers: request.headers,
          body: body.toString(),
          bytes: body,
        };
        this.seen.push(seen);
        this.respond(seen, response);
      },
      () => undefined,
    );
  });

  static async start(): Promise<Vendor> {
    const vendor = new Vendor();
    await once(vendor.server.listen(0, '127.0.0.1'), 'listening');
    return vendor;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  reset(): void {
    this.seen.length = 0;
    this.respond = Vendor.echo;
  }

  async stop(): Promise<void> {
    this.server.close().closeAllConnections();
    await once(this.server, 'close');
  }
}
