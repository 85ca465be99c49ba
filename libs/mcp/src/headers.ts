import { RpcError } from './message.js';

/** Names are in lower case. */
export type RequestHeaders = Partial<Record<string, string | string[]>>;

/** The ranges that cover our answers. The first that a client lists decides. */
const JSON_RANGES = ['application/json', 'application/*', '*/*'];

export function checkMediaTypes({ accept, 'content-type': contentType }: RequestHeaders): void {
  if (accept && !acceptsJson(String(accept))) {
    throw new RpcError(406, 'invalid_request', 'Send "Accept: application/json, text/event-stream".');
  }
  if (!/^application\/json\s*(?:;|$)/i.test(String(contentType))) {
    throw new RpcError(415, 'invalid_request', 'Send "Content-Type: application/json".');
  }
}

function acceptsJson(accept: string): boolean {
  const ranges = accept.toLowerCase().replace(/\s/g, '').split(',');
  for (const wanted of JSON_RANGES) {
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
