import { pause } from '#libs/async';
import type { Progress } from '#libs/contracts';
import { approximate, isJsonObject, type JsonObject } from '#libs/json';
import { type Link, post, type Posted, type Reply } from './post.js';
import { type Request, type Session, within, written } from './session.js';

const ASIDE_MS = 2000;
const SERVER_REQUESTS_MAX = 32;
const RESUMES_MAX = 100;
/** A stream that broke, or was too large, is likely to be so again. */
const BREAKS_MAX = 3;
const RESUME_AFTER_MS = 250;

export interface Listeners {
  cancelled?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

/** Sends one request, once, and waits for its reply. */
export async function ask(
  link: Link,
  session: Session,
  request: Request,
  leftMs: () => number,
  { cancelled, onProgress }: Listeners = {},
): Promise<Posted> {
  const sent = written(session, { ...request, wantsProgress: onProgress !== undefined });
  const { awaited } = sent;
  const aside = (message: object): Promise<Posted> =>
    post(link, { ...within(session), message, timeoutMs: ASIDE_MS });

  let serverRequests = 0;
  const hear = ({ id, method, params }: JsonObject): void => {
    if (id === undefined) {
      const isOurs =
        method === 'notifications/progress' && isJsonObject(params) && params.progressToken === awaited;
      const progress = isOurs && progressOf(params);
      if (progress) onProgress?.(progress);
    } else if (session.era === 'legacy' && ++serverRequests <= SERVER_REQUESTS_MAX) {
      // Unanswered, the tool would wait until the timeout.
      const error = { code: -32601, message: 'The gateway does not pass requests on to its clients.' };
      aside(method === 'ping' ? { id, result: {} } : { id, error }).catch(() => undefined);
    }
  };

  const waiting = { hear, hangUp: cancelled };
  let posted = await post(link, { ...sent, ...waiting, timeoutMs: leftMs() });
  if (session.era === 'modern') return posted;

  for (
    let resumes = 0, breaks = 0;
    resumes < RESUMES_MAX && isCutShort(posted) && posted.lastEventId;
    resumes++
  ) {
    const { lastEventId, resumeAfterMs = RESUME_AFTER_MS } = posted;
    if (posted.bodyFault && ++breaks > BREAKS_MAX) break;
    if (resumeAfterMs >= leftMs() || cancelled?.aborted) break;
    await pause(resumeAfterMs, cancelled ?? link.signal);
    const { path, headers } = within(session);
    headers['last-event-id'] = lastEventId;
    const next = await post(link, { method: 'GET', path, headers, awaited, ...waiting, timeoutMs: leftMs() });
    // However this fails, the request itself did arrive.
    if (next.kind !== 'answered' || next.status !== 200) break;
    posted = { lastEventId, resumeAfterMs, ...next };
  }
  // In this era, hanging up does not cancel.
  if (posted.kind === 'unknown' || isCutShort(posted)) {
    const params = { requestId: awaited, reason: 'The gateway is no longer waiting.' };
    if (cancelled?.aborted || leftMs() <= 1)
      aside({ method: 'notifications/cancelled', params }).catch(() => undefined);
  }
  return posted;
}

function isCutShort(posted: Posted): posted is Reply {
  return posted.kind === 'answered' && posted.status === 200 && !posted.value && !posted.error?.isAddressed;
}

function progressOf(params: JsonObject): Progress | undefined {
  const { progress, total, message } = approximate(params) as Record<string, unknown>;
  if (typeof progress !== 'number' || !Number.isFinite(progress)) return undefined;
  return {
    progress,
    ...(typeof total === 'number' && Number.isFinite(total) && { total }),
    ...(typeof message === 'string' && { message }),
  };
}

/** Counts down from `timeoutMs`, and stops at 1. */
export function countdown(timeoutMs: number): () => number {
  const endsAt = performance.now() + timeoutMs;
  // Timers may fire a little early.
  return () => (endsAt - performance.now() < 5 ? 1 : Math.ceil(endsAt - performance.now()));
}
