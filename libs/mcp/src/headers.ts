import { RpcError } from './message.js';

/** Names are in lower case. */
export type RequestHeaders = Partial<Record<string, string | string[]>>;

/** The ranges that cover our answers. The first that a client lists decides. */
const JSON_RANGES = ['application/json', 'application/*', '*/*'];
const EVENT_RANGES = ['text/event-stream', 'text/*', '*/*'];

export function checkMediaTypes({ accept, 'content-type': contentType }: RequestHeaders): void {
  if (!accepts(accept, JSON_RANGES)) {
    throw new RpcError(406, 'invalid_request', 'Send "Accept: application/json, text/event-stream".');
  }
  if (!/^application\/json\s*(?:;|$)/i.test(String(contentType))) {
    throw new RpcError(415, 'invalid_request', 'Send "Content-Type: application/json".');
  }
}

export function acceptsEvents({ accept }: RequestHeaders): boolean {
  return accepts(accept, EVENT_RANGES);
}

export function checkAcceptsEvents(headers: RequestHeaders): void {
  if (!acceptsEvents(headers))
    throw new RpcError(
      406,
      'invalid_request',
      'The answer is a stream, so "Accept" must list text/event-stream.',
    );
}

function accepts(accept: RequestHeaders[string], covering: string[]): boolean {
  if (!accept) return true;
  const ranges = String(accept).toLowerCase().replace(/\s/g, '').split(',');
  for (const wanted of covering) {
    const range = ranges.find((each) => each === wanted || each.startsWith(`${wanted};`));
    if (range) return !/;q=0(?:\.0*)?(?:;|$)/.test(range);
  }
  return false;
}

/** A value that is not plain ASCII travels as `=?base64?…?=`. Undefined where that is badly encoded. */
export function decodeHeader(value: string): string | undefined {
  const base64 = /^=\?base64\?(.*)\?=$/.exec(value)?.[1];
  if (base64 === undefined) return value;
  const text = Buffer.from(base64, 'base64').toString();
  return Buffer.from(text).toString('base64') === base64 ? text : undefined;
}
