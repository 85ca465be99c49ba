import { createHash, createHmac, timingSafeEqual } from 'node:crypto';

const TOLERANCE_MS = 5 * 60_000;

export function hmac(
  algorithm: 'sha1' | 'sha256',
  key: string | Buffer,
  ...parts: (string | Buffer)[]
): Buffer {
  return parts.reduce((mac, part) => mac.update(part), createHmac(algorithm, key)).digest();
}

export function sha256Hex(content: string | Buffer): string {
  return createHash('sha256').update(content).digest('hex');
}

/** Whether `expected` is one of `offered`, in a time that does not depend on where they differ. */
export function isAmong(expected: string, offered: (string | undefined)[]): boolean {
  const wanted = Buffer.from(expected);
  return offered.some((each = '') => {
    const given = Buffer.from(each);
    return given.length === wanted.length && timingSafeEqual(given, wanted);
  });
}

/** Whether a signed count of seconds since the epoch is within five minutes of `now`, either way. */
export function isFresh(seconds: string, now: number): boolean {
  return /^\d{1,12}$/.test(seconds) && Math.abs(Number(seconds) * 1000 - now) <= TOLERANCE_MS;
}

/** What follows `prefix` in each item that starts with it. */
export function valuesAfter(prefix: string, items: string[]): string[] {
  return items.flatMap((item) => (item.startsWith(prefix) ? item.slice(prefix.length) : []));
}
