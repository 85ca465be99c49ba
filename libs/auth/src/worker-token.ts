import { randomBytes } from 'node:crypto';

/** Stored only as its `hashKey`. */
export function mintWorkerToken(): string {
  return `cf_work_${randomBytes(32).toString('hex')}`;
}

export function looksLikeWorkerToken(text: string): boolean {
  return /^cf_work_[0-9a-f]{64}$/.test(text);
}
