import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
import { type ModelEndpoint, Refusal } from '#libs/contracts';
import {
  dialectOf,
  ENDPOINT_PATHS,
  errorReply,
  prepare,
  readRequest,
  type Relay,
  type Target,
} from '#libs/llm';
import type { MockProvider } from '#libs/testkit';

export const HELLO = [{ role: 'user' as const, content: 'Hello' }];
export const SSE = { 'content-type': 'text/event-stream' };
export const JSON_TYPE = { 'content-type': 'application/json' };

export function read(endpoint: ModelEndpoint, body: object | string) {
  const text = typeof body === 'string' ? body : JSON.stringify({ model: 'm', ...body });
  return readRequest(endpoint, Buffer.from(text));
}

export function prepared(endpoint: ModelEndpoint, body: object | string, target: Partial<Target> = {}) {
  return prepare(read(endpoint, body), { dialect: dialectOf(endpoint), model: 'm', ...target });
}

export function refusalOf(action: () => unknown) {
  try {
    action();
  } catch (error) {
    if (error instanceof Refusal) return error.body;
    throw error;
  }
  throw new Error('nothing was refused');
}

/** Feeds a whole reply to a relay, in chunks whose sizes cycle through `sizes`. */
export function run(relay: Relay, reply: Buffer | string, sizes = [Infinity]): string {
  const bytes = Buffer.from(reply);
  const out: Buffer[] = [];
  for (let at = 0, turn = 0; at < bytes.length; at += sizes[turn++ % sizes.length]) {
    out.push(relay.push(bytes.subarray(at, at + sizes[turn % sizes.length])));
  }
  return Buffer.concat([...out, relay.end()]).toString();
}

export const frames = (...events: (Record<string, unknown> | string)[]) =>
  events
    .map((event) =>
      typeof event === 'string'
        ? `data: ${event}\n\n`
        : `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`,
    )
    .join('');

/** The official clients, reaching a mock provider by way of libs/llm and nothing else of the gateway. */
export function clientsThrough(provider: MockProvider, target: Target) {
  const relays: Relay[] = [];

  async function through(input: string | URL | Request, init?: RequestInit): Promise<Response> {
    const { pathname, search } = new URL(String(input));
    const [endpoint] = Object.entries(ENDPOINT_PATHS).find(([, path]) => path === pathname) as [
      ModelEndpoint,
      string,
    ];
    let call;
    try {
      const request = readRequest(endpoint, Buffer.from(init?.body as string));
      call = prepare(request, target, Object.fromEntries(new Headers(init?.headers)), search);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const { body, ...head } = errorReply(dialectOf(endpoint), error.body);
      return new Response(body, head);
    }
    const { path, headers, body, reply } = call;
    const answer = await fetch(provider.baseUrl(target.dialect) + path, { method: 'POST', headers, body });
    const relay = reply.relay(answer.status, Object.fromEntries(answer.headers));
    relays.push(relay);
    const out: Buffer[] = [];
    try {
      for await (const chunk of answer.body!) out.push(relay.push(Buffer.from(chunk)));
      out.push(relay.end());
    } catch {
      out.push(relay.fail(new Refusal('vendor_error', 'The provider hung up.').body)!);
    }
    return new Response(Buffer.concat(out), relay.head);
  }

  const options = { apiKey: 'cf_test_dummy', fetch: through, maxRetries: 0, timeout: 50_000 };
  return {
    openai: new OpenAI({ ...options, baseURL: provider.baseUrl('openai') }),
    anthropic: new Anthropic({ ...options, baseURL: provider.baseUrl('anthropic') }),
    usage: () => relays.at(-1)!.usage(),
    sent: () => JSON.parse(provider.seen.at(-1)!.body),
  };
}
