import { PassThrough } from 'node:stream';
import { stringifyJson } from '#libs/json';
import type { McpResponse } from './backend.js';

/** Proxies close a connection that is silent for a minute, and some sooner. */
const KEEP_ALIVE_MS = 15_000;
const UNREAD_BYTES_MAX = 256 * 1024;
const COMMENT = ':\n\n';
const HEADERS = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-cache, no-transform',
  'x-accel-buffering': 'no',
};

/** An answer in server-sent events. They have no ids, so a client does not try to resume it. */
export class EventStream {
  private readonly events = new PassThrough();
  private readonly keepingAlive = setInterval(() => this.offer(COMMENT), KEEP_ALIVE_MS).unref();
  readonly response: McpResponse = { status: 200, headers: HEADERS, events: this.events };

  constructor() {
    this.events.once('close', () => clearInterval(this.keepingAlive));
    // The headers go out with the first bytes.
    this.offer(COMMENT);
  }

  /** Dropped for a client that has stopped reading. */
  notify(method: string, params?: object): void {
    this.offer(eventOf(stringifyJson({ jsonrpc: '2.0', method: `notifications/${method}`, params })));
  }

  /** `last` is JSON text on one line. It is never dropped. */
  end(last?: string): void {
    clearInterval(this.keepingAlive);
    if (this.events.writable) this.events.end(last && eventOf(last));
  }

  private offer(text: string): void {
    if (this.events.writable && this.events.writableLength < UNREAD_BYTES_MAX) this.events.write(text);
  }
}

// A vendor's JSON may be laid out on many lines. JSON has no raw line break inside a string.
function eventOf(json: string): string {
  return `event: message\ndata: ${json.replace(/[\r\n]/g, '')}\n\n`;
}
