import { type ModelEndpoint, Refusal } from '#libs/contracts';
import { isJsonObject } from '#libs/json';
import { dialectOf } from '../endpoints.js';
import { type Headers, replyHeadersOf } from '../headers.js';
import { objectsIn } from '../loose.js';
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
  const fault = faultOf(status, headers);
  if (fault) {
    return new BodyRelay(head, caller, meter, () => {
      throw new Refusal('vendor_error', fault);
    });
  }
  if (!meter || !isStream(call, headers)) return new BodyRelay(head, caller, meter);
  const rewriter = call.caller === 'chat' && !call.wantsUsage ? WITHOUT_USAGE_CHUNK : INTACT;
  return new StreamRelay(
    { status, headers: { ...head.headers, ...STREAM_HEADERS } },
    caller,
    meter,
    rewriter,
  );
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
