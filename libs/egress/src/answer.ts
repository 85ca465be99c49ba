import type { Result } from '#libs/contracts';
import { decompress, resultOf } from './body.js';
import type { Scrubber } from './scrubber.js';
import { GaveUp, type Received, type ResponseHeaders } from './transfer.js';

/** What the vendor said, with the secret scrubbed from every part. */
export interface Answer {
  kind: 'answered';
  status: number;
  requestId?: string;
  retryAfterMs?: number;
  /** Only those that were asked for. */
  headers?: Record<string, string>;
  /** Absent for an empty body, and for one that could not be read. */
  result?: Result;
  /** Why a body could not be read: too large, cut short, or badly compressed. */
  bodyFault?: string;
  /** The vendor's own word on whether the same request could fare better. */
  shouldRetry?: boolean;
  /** It refused a token, and the credential now holds a newer one. */
  renewed?: true;
  /** How many led to this answer. */
  redirects?: number;
  /** Why this redirect was not followed. */
  unfollowed?: string;
}

/** The vendor's own ids come before that of a network in front of it. */
const REQUEST_ID_HEADERS = [
  'request-id',
  'x-github-request-id',
  'x-amzn-requestid',
  'x-amz-request-id',
  'x-ms-request-id',
  'x-slack-req-id',
  'twilio-request-id',
  'paypal-debug-id',
  'x-request-id',
  'x-correlation-id',
  'cf-ray',
];
const SHOULD_RETRY = new Map<unknown, boolean>([
  ['true', true],
  ['false', false],
]);
const REQUEST_ID_LENGTH_MAX = 200;
const RETRY_AFTER_MS_MAX = 24 * 60 * 60 * 1000;

export async function answerOf(
  { status, headers, body }: Received,
  scrubber: Scrubber | undefined,
  requestIdHeaders = REQUEST_ID_HEADERS,
): Promise<Answer> {
  const answer: Answer = {
    kind: 'answered',
    status,
    requestId: requestIdOf(headers, requestIdHeaders, scrubber),
    retryAfterMs: retryAfterMsOf(first(headers['retry-after']) ?? rateLimitResetOf(status, headers)),
    shouldRetry: SHOULD_RETRY.get(first(headers['stripe-should-retry'] ?? headers['x-should-retry'])),
  };
  if ('fault' in body) return { ...answer, bodyFault: bodyFaultOf(body.fault) };
  if (body.length === 0) return answer;
  try {
    const coding = headers['content-encoding'];
    const bytes = coding ? await decompress(body, String(coding)) : body;
    if (bytes.length > 0) answer.result = resultOf(bytes, first(headers['content-type']) ?? '', scrubber);
  } catch (fault) {
    answer.bodyFault = bodyFaultOf(fault);
  }
  return answer;
}

export function shownHeadersOf(
  { headers }: Received,
  names: string[],
  scrubber: Scrubber | undefined,
): Record<string, string> {
  const shown = names.filter((name) => Object.hasOwn(headers, name));
  return Object.fromEntries(
    shown.map((name) => {
      const value = [headers[name]].flat().join(', ');
      return [name, scrubber?.text(value) ?? value];
    }),
  );
}

function bodyFaultOf(fault: unknown): string {
  return fault instanceof GaveUp ? fault.message : 'its answer was cut short';
}

function requestIdOf(
  headers: ResponseHeaders,
  names: string[],
  scrubber: Scrubber | undefined,
): string | undefined {
  const name = names.find((candidate) => headers[candidate]);
  const id = name && first(headers[name]);
  if (!id) return undefined;
  // Scrubbed before it is cut, or the start of a secret could be left.
  const printable = (scrubber?.text(id) ?? id).replace(/[^\x20-\x7e]/g, '?');
  return printable.slice(0, REQUEST_ID_LENGTH_MAX);
}

/** The header holds seconds or a date. */
function retryAfterMsOf(header: string | undefined): number | undefined {
  if (header === undefined) return undefined;
  const isSeconds = /^\d+(?:\.\d+)?$/.test(header);
  if (!isSeconds && !header.endsWith('GMT')) return undefined;
  const waitMs = isSeconds ? Math.ceil(Number(header) * 1000) : Date.parse(header) - Date.now();
  return Number.isNaN(waitMs) ? undefined : Math.min(Math.max(waitMs, 0), RETRY_AFTER_MS_MAX);
}

/** GitHub's way to say how long to wait, as a `Retry-After` would. Others send seconds from now in the same header. */
function rateLimitResetOf(status: number, headers: ResponseHeaders): string | undefined {
  const reset = Number(first(headers['x-ratelimit-reset']));
  const isSpent = (status === 403 || status === 429) && first(headers['x-ratelimit-remaining']) === '0';
  if (!isSpent || !(reset >= 0)) return undefined;
  return reset > RETRY_AFTER_MS_MAX / 1000 ? new Date(reset * 1000).toUTCString() : String(reset);
}

export function first(header: string | string[] | undefined): string | undefined {
  return Array.isArray(header) ? header[0] : header;
}
