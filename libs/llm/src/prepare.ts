import { type Dialect, type ModelEndpoint, Refusal } from '#libs/contracts';
import { type JsonObject, stringifyJson } from '#libs/json';
import { dialectOf, ENDPOINT_PATHS, providerPathOf } from './endpoints.js';
import { type Headers, providerHeadersOf } from './headers.js';
import { isGiven, objectIn } from './loose.js';
import { Meter } from './reply/meter.js';
import { openRelay } from './reply/open.js';
import type { Metered, Relay } from './reply/relay.js';
import { Fields } from './request/fields.js';
import type { ModelRequest } from './request/read.js';
import { messagesRequestOf } from './translate/chat-request.js';
import { noEquivalent } from './translate/faithful.js';
import { chatRequestOf } from './translate/messages-request.js';

const CAP_FIELD = 'max_completion_tokens';

/** Where one attempt goes. */
export interface Target {
  dialect: Dialect;
  /** The provider's name for the model. */
  model: string;
  /** The cap to add if the request has none. */
  outputTokensDefault?: number;
  /** The field that caps a chat completion there. Some servers know only the older `max_tokens`. */
  capField?: 'max_completion_tokens' | 'max_tokens';
}

/** A POST to a provider, lacking only its credential. */
export interface Prepared {
  /** To append to the provider's base URL. */
  path: string;
  headers: Record<string, string>;
  body: Buffer;
  reply: {
    /** Starts on the provider's answer, given its status and headers. */
    relay(status: number, headers: Headers): Relay;
    /** What to charge if the request may have arrived and no status came back. */
    unanswered(): Metered;
  };
}

/** Throws `unsupported` unless a provider of this dialect can serve the endpoint. It needs no body. */
export function assertReachable(endpoint: ModelEndpoint, provider: Dialect): void {
  if (dialectOf(endpoint) === provider || endpoint === 'chat' || endpoint === 'messages') return;
  const fault = `the model's provider speaks the ${provider} dialect, which has no equivalent`;
  throw new Refusal('unsupported', `${ENDPOINT_PATHS[endpoint]} is unsupported for this model: ${fault}.`);
}

/**
 * Builds one attempt, leaving `request` as it was for the next. `query` is the caller's query string.
 * Throws `unsupported` for whatever cannot be translated.
 * Keep only `reply` while the answer streams: it does not hold on to the prompt.
 */
export function prepare(request: ModelRequest, target: Target, headers: Headers = {}, query = ''): Prepared {
  const { endpoint } = request;
  assertReachable(endpoint, target.dialect);
  if (dialectOf(endpoint) !== target.dialect) return translated(request, target);
  const changes = changesOf(request, target);
  const beta = target.dialect === 'anthropic' && new URLSearchParams(query).get('beta') === 'true';
  return {
    path: providerPathOf(endpoint) + (beta ? '?beta=true' : ''),
    headers: providerHeadersOf(target.dialect, headers),
    body: Object.keys(changes).length > 0 ? Buffer.from(request.document.with(changes)) : request.bytes,
    reply: replyOf(request, endpoint, target),
  };
}

/** None of the caller's headers go along: they speak of the other dialect. */
function translated(request: ModelRequest, target: Target): Prepared {
  const body = new Fields(request.document.root);
  const cap = request.size.outputTokensMax ?? target.outputTokensDefault;
  if (cap === 0) throw noEquivalent('max_tokens', '0');
  const endpoint = target.dialect === 'openai' ? 'chat' : 'messages';
  const sent =
    endpoint === 'chat'
      ? { ...chatRequestOf(body, target.model), [target.capField ?? CAP_FIELD]: cap }
      : messagesRequestOf(body, target.model, cap);
  return {
    path: providerPathOf(endpoint),
    headers: providerHeadersOf(target.dialect, {}),
    body: Buffer.from(stringifyJson(sent)),
    reply: replyOf(request, endpoint, target),
  };
}

function changesOf({ endpoint, model, stream, size, wantsUsage, document }: ModelRequest, target: Target) {
  const changes: JsonObject = {};
  if (target.model !== model) changes.model = target.model;
  const field = capFieldOf(endpoint, target);
  const cap = size.outputTokensMax ?? target.outputTokensDefault;
  // A server that knows only `max_tokens` would ignore a cap given under the newer name.
  const lacksCap = size.outputTokensMax === undefined || field === 'max_tokens';
  if (field && cap !== undefined && lacksCap && !isGiven(document.root[field])) changes[field] = cap;
  if (endpoint === 'chat' && stream && !wantsUsage) {
    changes.stream_options = { ...objectIn(document.root.stream_options), include_usage: true };
  }
  return changes;
}

function capFieldOf(endpoint: ModelEndpoint, target: Target): string | undefined {
  if (endpoint === 'chat') return target.capField ?? CAP_FIELD;
  if (endpoint === 'responses') return 'max_output_tokens';
  return endpoint === 'messages' ? 'max_tokens' : undefined;
}

function replyOf(request: ModelRequest, provider: ModelEndpoint, target: Target): Prepared['reply'] {
  const { endpoint: caller, stream, wantsUsage, size, inputTokensEstimate } = request;
  const cap = size.outputTokensMax ?? target.outputTokensDefault;
  const expected = {
    inputTokensEstimate,
    choices: size.choices,
    outputTokensMax: cap === undefined ? undefined : cap * size.choices,
    background: size.unsized.some(({ cause }) => cause === 'background'),
  };
  const call = { caller, provider, stream, wantsUsage, expected };
  return {
    relay: (status, headers) => openRelay(call, status, headers),
    unanswered: () => new Meter(provider, expected).read(),
  };
}
