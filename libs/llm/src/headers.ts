import type { Dialect } from '#libs/contracts';

/** As Node.js and undici give them: names in lower case. */
export type Headers = Record<string, string | string[] | undefined>;

// Not openai-organization or openai-project: they choose who pays, which is not the caller's to say.
const TO_PROVIDER: Record<Dialect, RegExp> = {
  openai: /^(?:openai-beta|user-agent)$/,
  anthropic: /^(?:anthropic-.+|user-agent)$/,
};
const RETRY = /^(?:retry-after|retry-after-ms|x-should-retry)$/;
const TO_CALLER: Record<Dialect, RegExp> = {
  openai: /^(?:content-type|x-request-id|x-ratelimit-.+|openai-(?:model|processing-ms|version))$/,
  anthropic: /^(?:content-type|request-id|anthropic-.+)$/,
};
const REQUEST_ID: Record<Dialect, string> = { openai: 'x-request-id', anthropic: 'request-id' };

/** The caller's headers that a provider of the same dialect may see. Never a credential. */
export function requestHeadersOf(dialect: Dialect, headers: Headers): Record<string, string> {
  return matching(headers, TO_PROVIDER[dialect]);
}

export function providerHeadersOf(dialect: Dialect, fromCaller: Headers): Record<string, string> {
  return {
    ...(dialect === 'anthropic' && { 'anthropic-version': '2023-06-01' }),
    ...requestHeadersOf(dialect, fromCaller),
    'content-type': 'application/json',
    // Usage is read from the reply as it passes.
    'accept-encoding': 'identity',
  };
}

export function replyHeadersOf(provider: Dialect, caller: Dialect, headers: Headers): Record<string, string> {
  const retry = matching(headers, RETRY);
  if (provider === caller) return { ...retry, ...matching(headers, TO_CALLER[caller]) };
  const id = headers[REQUEST_ID[provider]];
  return { ...retry, ...(typeof id === 'string' && { [REQUEST_ID[caller]]: id }) };
}

/** How a provider's secret joins a request, in the terms of a connection's `auth`. */
export function providerAuthOf(
  dialect: Dialect,
  secret: string,
): { scheme: 'bearer'; secret: string } | { scheme: 'header'; secret: string; name: string } {
  return dialect === 'openai'
    ? { scheme: 'bearer', secret }
    : { scheme: 'header', secret, name: 'x-api-key' };
}

/** For `/v1/models`, which both dialects share. */
export function callerDialectOf(headers: Headers): Dialect {
  return headers['anthropic-version'] === undefined ? 'openai' : 'anthropic';
}

function matching(headers: Headers, names: RegExp): Record<string, string> {
  const kept: Record<string, string> = {};
  for (const [name, value] of Object.entries(headers)) {
    if (value !== undefined && names.test(name)) kept[name] = Array.isArray(value) ? value.join(',') : value;
  }
  return kept;
}
