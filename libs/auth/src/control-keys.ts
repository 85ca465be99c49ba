import { Agent, request } from 'undici';
import { z } from 'zod';
import { ErrorBody, IssuedKey, type KeyOrder, KeyRecord, NotReady, Refusal } from '#libs/contracts';
import type { Lookup } from './key-resolver.js';
import { signServiceToken } from './service-token.js';

const LOOKUP_TIMEOUT_MS = 2000;
const ISSUE_TIMEOUT_MS = 15_000;

/** For connections to other services. One that lies idle is closed at this end, before a replica's stop delay runs out. */
export const KEEP_ALIVE = { keepAliveMaxTimeout: 3000 };
const dispatcher = new Agent(KEEP_ALIVE);

export type IssueKey = (order: KeyOrder) => Promise<IssuedKey>;

export async function askControl(url: URL, serviceSecret: string, timeoutMs: number, order?: object) {
  const token = await signServiceToken(serviceSecret, { from: 'edge', to: 'control' });
  const { statusCode, body } = await request(url, {
    dispatcher,
    headers: { authorization: `Bearer ${token}`, ...(order && { 'content-type': 'application/json' }) },
    signal: AbortSignal.timeout(timeoutMs),
    ...(order && { method: 'POST', body: JSON.stringify(order) }),
  });
  return { statusCode, answer: await body.json() };
}

export function controlLookup(controlUrl: string, serviceSecret: string): Lookup {
  return async (hash) => {
    try {
      const url = new URL(`/internal/v1/keys/${hash}`, controlUrl);
      const { statusCode, answer } = await askControl(url, serviceSecret, LOOKUP_TIMEOUT_MS);
      // A 404 could come from anything on the way, so "no such key" is a 200 with null.
      if (statusCode !== 200) throw new Error(`control answered ${statusCode}`);
      return z.object({ key: KeyRecord.nullable() }).parse(answer).key ?? undefined;
    } catch (error) {
      throw new NotReady('this key cannot be checked now', error);
    }
  };
}

/** Control is told who signed in, and never given their token. */
export function controlIssue(controlUrl: string, serviceSecret: string): IssueKey {
  return async (order) => {
    try {
      const url = new URL('/internal/v1/keys', controlUrl);
      const { statusCode, answer } = await askControl(url, serviceSecret, ISSUE_TIMEOUT_MS, order);
      if (statusCode !== 409) return IssuedKey.parse(answer);
      throw new Refusal('conflict', z.object({ error: ErrorBody }).parse(answer).error.message);
    } catch (error) {
      throw error instanceof Refusal ? error : new NotReady('keys cannot be issued now', error);
    }
  };
}
