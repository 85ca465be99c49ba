import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import type { Logger } from '#libs/contracts';
import { type Commands, type RedisAccess, RedisLink } from '#libs/redis';

export function newPrefix(): string {
  return `test-${randomBytes(6).toString('hex')}`;
}

export function capturedLog(): Logger & { lines: { level: string; message: string; fields: object }[] } {
  const lines: { level: string; message: string; fields: object }[] = [];
  const at = (level: string) => (fields: object, message: string) =>
    void lines.push({ level, message, fields });
  return { lines, debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}

/** Lets a test list, delete and configure on a Cluster as it does on one server. */
class TestLink extends RedisLink {
  override run<T>(command: (client: Commands) => Promise<T>): Promise<T> {
    return super.run((client) => {
      const spread: Record<string, unknown> = {
        keys: async (pattern: string) => (await this.onMasters((master) => master.keys(pattern))).flat(),
        flushall: () => this.onMasters((master) => master.flushall()),
        config: async (...words: string[]) =>
          (await this.onMasters((master) => master.call('CONFIG', ...words)))[0],
        del: (...keys: (string | string[])[]) => deleteAll(client, keys.flat()),
      };
      const get = (_: Commands, name: string): unknown => {
        const own = Reflect.get(client, name) as unknown;
        return spread[name] ?? (typeof own === 'function' ? own.bind(client) : own);
      };
      return command(new Proxy(client, { get }));
    });
  }
}

/** Each partition goes at a stroke, and last, so that what control then restores is left. */
async function deleteAll(client: Commands, keys: string[]): Promise<number> {
  const tagOf = (key: string): string | undefined => /\{\w+\}/.exec(key)?.[0];
  const tags = new Set(keys.flatMap((key) => tagOf(key) ?? []));
  const untagged = await Promise.all(keys.filter((key) => !tagOf(key)).map((key) => client.del(key)));
  const tagged = await Promise.all(
    [...tags].map((tag) => client.del(keys.filter((key) => tagOf(key) === tag))),
  );
  return [...untagged, ...tagged].reduce((sum, count) => sum + count, 0);
}

/** A connected link: by default to the shared Redis, under a new prefix. */
export async function testLink({
  url = process.env.TEST_REDIS_URL,
  prefix = newPrefix(),
  ...more
}: Partial<RedisAccess> = {}): Promise<RedisLink> {
  assert(url, 'TEST_REDIS_URL is not set');
  const link = new TestLink({ url, prefix, ...more });
  await link.settled(30_000);
  return link;
}
