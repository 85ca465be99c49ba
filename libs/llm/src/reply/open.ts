import { type ModelEndpoint, Refusal } from '#libs/contracts';
import { isJsonObject } from '#libs/json';
import { dialectOf } from '../endpoints.js';
import { errorJson } from '../errors.js';
import { type Headers, replyHeadersOf } from '../headers.js';
import { objectsIn } from '../loose.js';
import { chatReplyOf, ChatStream } from '../translate/chat-reply.js';
import { messagesReplyOf, MessagesStream } from '../translate/messages-reply.js';
import { callerStatusOf, failureInBody } from '../translate/provider-reply.js';
import { BodyRelay } from './body-relay.js';
import { type Expected, Meter } from './meter.js';
import type { Relay } from './relay.js';
import { type Rewriter, StreamRelay } from './stream-relay.js';

/** All that is kept of a request while its answer is relayed. */
export interface Call {
  caller: ModelEndpoint;
  provider: ModelEndpoint;
  stream: boolean;
  wantsUsage: boolean;
  expected: Expected;
}

const STREAM_HEADERS = {
  'content-type': 'text/event-stream; charset=utf-8',
  'cache-control': 'no-cache',
  // Asks nginx, where it stands in front, not to buffer.
  'x-accel-buffering': 'no',
};

const INTACT: Rewriter = { frame: ({ bytes }) => bytes, end: () => '' };

/** A caller that did not ask for usage may read `choices[0]` of every chunk. */
const WITHOUT_USAGE_CHUNK: Rewriter = {
  ...INTACT,
  frame: ({ bytes, event }) =>
    isJsonObject(event?.usage) && objectsIn(event.choices).length === 0 && !event.error ? '' : bytes,
};

export function openRelay(call: Call, status: number, headers: Headers): Relay {
  const caller = dialectOf(call.caller);
  const head = { status, headers: replyHeadersOf(dialectOf(call.provider), caller, headers) };
  const meter = status >= 200 && status < 300 ? new Meter(call.provider, call.expected) : undefined;
  const streamed = isStream(call, headers);
  const translating = call.caller !== call.provider;
  let fault = faultOf(status, headers);
  if (meter && translating && streamed !== call.stream) fault ??= 'The provider did not heed `stream`.';
  if (fault) {
    return new BodyRelay(head, caller, meter, () => {
      throw new Refusal('vendor_error', fault);
    });
  }
  if (meter && streamed) {
    Object.assign(head.headers, STREAM_HEADERS);
    return new StreamRelay(head, caller, meter, rewriterOf(call, meter));
  }
  if (!translating) return new BodyRelay(head, caller, meter);
  head.status = callerStatusOf(caller, status);
  head.headers['content-type'] = 'application/json';
  return new BodyRelay(head, caller, meter, (body) => {
    if (!meter) return errorJson(caller, failureInBody(status, body));
    return caller === 'openai' ? chatReplyOf(body, meter) : messagesReplyOf(body, meter);
  });
}

function rewriterOf({ caller, provider, wantsUsage }: Call, meter: Meter): Rewriter {
  if (caller === provider) return caller === 'chat' && !wantsUsage ? WITHOUT_USAGE_CHUNK : INTACT;
  return caller === 'chat' ? new ChatStream(meter, wantsUsage) : new MessagesStream(meter);
}

function faultOf(status: number, headers: Headers): string | undefined {
  if (status >= 300 && status < 400)
    return `The provider answered with a redirect (${status}). Check its base_url.`;
  const encoding = String(headers['content-encoding'] ?? 'identity').toLowerCase();
  return encoding === 'identity' ? undefined : 'The provider compressed its reply, though asked not to.';
}

function isStream(call: Call, headers: Headers): boolean {
  const type = String(headers['content-type']).toLowerCase();
  return type.startsWith('text/event-stream') || (call.stream && !type.includes('json'));
}
