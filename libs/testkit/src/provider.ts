import type { ServerResponse } from 'node:http';
import { setImmediate, setTimeout } from 'node:timers/promises';
import * as replies from './provider-replies.js';
import { type Seen, Vendor } from './vendor.js';

/** How the mock answers one request. By default it says "Hello there." for 12 tokens in and 7 out. */
export interface Script extends Partial<replies.Said> {
  /** Sent as it is in place of a made-up reply. It is labelled a stream if it starts like one. */
  replay?: Buffer | string;
  /** From 400 up, the body is an error in the endpoint's dialect. */
  status?: number;
  headers?: Record<string, string>;
  byteAtATime?: boolean;
  /** The pause before each frame of a stream. */
  frameDelayMs?: number;
  /** Waits for `release()`: before the status, or after this many frames. */
  hold?: true | number;
  /** Drops the connection after this many frames. */
  cutAfter?: number;
}

const SAID: replies.Said = { text: ['Hello', ' there.'], toolCalls: [], usage: { input: 12, output: 7 } };

const ROUTES = new Map([
  ['/v1/chat/completions', replies.chat],
  ['/v1/responses', replies.responses],
  ['/v1/embeddings', replies.embeddings],
  ['/v1/messages', replies.messages],
  ['/v1/messages/count_tokens', replies.countTokens],
]);

/** A model provider on loopback that speaks both dialects. */
export class MockProvider {
  /** Answers every request for which `next` has queued nothing. */
  script: Script | ((request: Seen) => Script) = {};
  /** Replies that the other side closed before they were finished. */
  hangUps = 0;
  private readonly queued: Script[] = [];
  private readonly waiting = new Set<() => void>();

  private constructor(private readonly vendor: Vendor) {
    vendor.respond = (request, response) => this.answer(request, response);
  }

  static async start(): Promise<MockProvider> {
    return new MockProvider(await Vendor.start());
  }

  get seen(): Seen[] {
    return this.vendor.seen;
  }

  /** How many replies wait for `release()`. */
  get held(): number {
    return this.waiting.size;
  }

  /** As that dialect's SDK takes it. */
  baseUrl(dialect: 'openai' | 'anthropic'): string {
    return this.vendor.url + (dialect === 'openai' ? '/v1' : '');
  }

  /** Queues a script for each of the next requests. */
  next(...scripts: Script[]): void {
    this.queued.push(...scripts);
  }

  release(): void {
    for (const resume of this.waiting) resume();
  }

  reset(): void {
    this.release();
    this.seen.length = this.queued.length = this.hangUps = 0;
    this.script = {};
  }

  stop(): Promise<void> {
    return this.vendor.stop();
  }

  private async answer(request: Seen, response: ServerResponse): Promise<void> {
    const script =
      this.queued.shift() ?? (typeof this.script === 'function' ? this.script(request) : this.script);
    const { status, headers, frames } = replyTo(request, script);
    let cut = false;
    response.once('close', () => {
      if (!response.writableEnded && !cut) this.hangUps++;
    });
    if (script.hold === true) await this.hold(response);
    response.writeHead(status, { ...headers, ...script.headers }).flushHeaders();
    for (const [index, frame] of frames.entries()) {
      if (index === script.hold) await this.hold(response);
      if (script.frameDelayMs) await setTimeout(script.frameDelayMs);
      cut = index === script.cutAfter;
      if (cut) response.socket?.end();
      if (cut || response.destroyed) return;
      await write(response, frame, script.byteAtATime);
    }
    response.end();
  }

  private hold(response: ServerResponse): Promise<void> {
    return new Promise((resolve) => {
      const resume = () => {
        this.waiting.delete(resume);
        resolve();
      };
      this.waiting.add(resume);
      response.once('close', resume);
    });
  }
}

function replyTo(request: Seen, script: Script) {
  const path = request.url.replace(/\?.*/, '');
  const render = ROUTES.get(path);
  const anthropic = path.startsWith('/v1/messages');
  const status = script.status ?? (render ? 200 : 404);
  let rendered: replies.Rendered;
  if (script.replay !== undefined) rendered = [];
  else if (render && status < 400) {
    rendered = render(JSON.parse(request.body) as replies.Asked, { ...SAID, ...script });
  } else {
    const error = { type: status < 500 ? 'invalid_request_error' : 'api_error', message: `Mock ${status}.` };
    rendered = anthropic ? { type: 'error', error } : { error: { ...error, param: null, code: null } };
  }
  const made = Array.isArray(rendered) ? rendered.join('') : JSON.stringify(rendered);
  // As Latin-1, so that cutting into frames keeps every byte.
  const body = Buffer.from(script.replay ?? made).toString('latin1');
  const streamed = /^(?:event|data)?:/.test(body);
  const headers = {
    'content-type': streamed ? 'text/event-stream' : 'application/json',
    [anthropic ? 'request-id' : 'x-request-id']: 'req_mock',
  };
  const frames = (streamed ? body.split(/(?<=\n\r?\n)/) : [body]).map((frame) =>
    Buffer.from(frame, 'latin1'),
  );
  return { status, headers, frames };
}

/** Waits for each write to be taken, so that a slow reader slows the mock. */
async function write(response: ServerResponse, frame: Buffer, byteAtATime = false): Promise<void> {
  const step = byteAtATime ? 1 : frame.length;
  for (let at = 0; at < frame.length && !response.destroyed; at += step) {
    await new Promise((resolve) => response.write(frame.subarray(at, at + step), resolve));
    if (byteAtATime) await setImmediate();
  }
}
