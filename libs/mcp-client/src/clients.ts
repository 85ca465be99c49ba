import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { within } from '#libs/async';
import type { Outgoing } from '#libs/egress';
import { ask, countdown, type Listeners } from './ask.js';
import type { Link, Posted } from './post.js';
import { refusalOf } from './refusal.js';
import { isStale, openSession, type Request, type Session } from './session.js';

const SESSIONS_MAX = 10_000;

export interface Asking extends Listeners {
  workspace: string;
  agent: string | undefined;
  timeoutMs: number;
  /** Asked after a wait for a handshake, in which the caller may have lost its right to send. */
  mayGoOn?: () => Promise<boolean>;
}

/** One replica's sessions with remote servers: one for each workspace, connection and credential. */
export class McpClients {
  private readonly sessions = new LRUCache<string, Promise<Session | Posted>>({ max: SESSIONS_MAX });
  private readonly opened = new WeakSet<Promise<Session | Posted>>();

  /**
   * A failed handshake is `not_sent`, however far it got. The request is written a second time only if the
   * server turned it away for its session.
   */
  async ask(link: Link, request: Request, asking: Asking): Promise<Posted> {
    const leftMs = countdown(asking.timeoutMs);
    for (let isLast = false; ; isLast = true) {
      const key = await keyOf(link, asking);
      const opening = this.sessions.get(key) ?? this.open(key, link);
      const isDelayed = isLast || !this.opened.has(opening);
      const session = await within(leftMs(), opening);
      if (!session || leftMs() <= 1) return unsent('the server took too long to open a session');
      if (session.kind === 'not_sent') return session;
      if (session.kind !== 'session') {
        if (session.kind === 'answered' && session.renewed && !isLast) continue;
        const isRefused = session.kind === 'answered' && [401, 403].includes(session.status);
        return unsent(refusalOf(session), isRefused ? 'secret_unavailable' : undefined);
      }
      if (isDelayed && (await asking.mayGoOn?.()) === false)
        return unsent('the gateway withdrew it while the server was opening a session');

      const posted = await ask(link, session, request, leftMs, asking);
      if (!(await isStale(link, session, posted, leftMs))) return posted;
      // Another call may have begun the next one already.
      if (this.sessions.peek(key) === opening) this.sessions.delete(key);
      if (isLast) return posted;
    }
  }

  private open(key: string, link: Link): Promise<Session | Posted> {
    const opening = openSession(link, countdown(link.connection.timeoutMs));
    this.sessions.set(key, opening);
    const forget = (): void => void this.sessions.delete(key);
    opening.then(({ kind }) => (kind === 'session' ? this.opened.add(opening) : forget()), forget);
    return opening;
  }
}

function unsent(
  reason: string,
  code: 'secret_unavailable' | 'vendor_unreachable' = 'vendor_unreachable',
): Posted {
  return { kind: 'not_sent', code, reason };
}

/** A server may tie a session to whoever opened it, so a changed secret or token gets a new one. */
async function keyOf({ connection, credential }: Link, { workspace, agent }: Asking): Promise<string> {
  const { name, baseUrl, headers, auth } = connection;
  const shown: Outgoing = { origin: '', path: '', method: 'POST', headers: {} };
  // A signature is never the same twice.
  if (auth?.scheme === 'aws_sigv4') shown.path = agent ?? '';
  else await credential?.putOn(shown);
  return createHash('sha256')
    .update(JSON.stringify([workspace, name, baseUrl, headers, shown]))
    .digest('base64');
}
