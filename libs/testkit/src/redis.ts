import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import type { Logger } from '#libs/contracts';
import { RedisLink } from '#libs/redis';

export function newPrefix(): string {
  return `test-${randomBytes(6).toString('hex')}`;
}

export function capturedLog(): Logger & { lines: { level: string; message: string; fields: object }[] } {
  const lines: { level: string; message: string; fields: object }[] = [];
  const at = (level: string) => (fields: object, message: string) =>
    void lines.push({ level, message, fields });
  return { lines, debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}

/** A connected link: by default to the shared Redis, under a new prefix. */
export async function testLink({
  url = process.env.TEST_REDIS_URL,
  prefix = newPrefix(),
} = {}): Promise<RedisLink> {
  assert(url, 'TEST_REDIS_URL is not set');
  const link = new RedisLink({ url, prefix, log: capturedLog() });
  await link.settled();
  return link;
}
