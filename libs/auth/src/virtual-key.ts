import { hash, randomBytes } from 'node:crypto';
import type { Env } from '#libs/contracts';

export function mintKey(env: Env): string {
  return `cf_${env === 'prod' ? 'live' : 'test'}_${randomBytes(32).toString('hex')}`;
}

export function looksLikeKey(text: string): boolean {
  return /^cf_(live|test)_[0-9a-f]{64}$/.test(text);
}

/** The only form in which a key is stored. Its 256 random bits need no slow hash. */
export function hashKey(key: string): string {
  return hash('sha256', key, 'hex');
}
