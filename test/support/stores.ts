import { sql } from 'kysely';
import { Database } from '#libs/sql';

/** Every key under a prefix, with its contents as text. */
export async function dumpRedis(link, prefix: string): Promise<Record<string, string>> {
  const read = {
    string: (redis, key) => redis.get(key),
    hash: (redis, key) => redis.hgetall(key),
    set: (redis, key) => redis.smembers(key),
    zset: (redis, key) => redis.zrange(key, 0, -1),
    list: (redis, key) => redis.lrange(key, 0, -1),
    stream: (redis, key) => redis.xrange(key, '-', '+'),
    none: async () => null,
  };
  return link.run(async (redis) => {
    const dump = {};
    for (const key of await redis.keys(`${prefix}:*`))
      dump[key] = JSON.stringify(await read[await redis.type(key)](redis, key));
    return dump;
  });
}

/** Every row of every table, with bytes as Latin-1 text. */
export async function dumpSql(url: string): Promise<Record<string, object[]>> {
  const database = Database.open(url);
  const asText = (row) =>
    Object.fromEntries(
      Object.entries(row).map(([name, value]) => [
        name,
        ArrayBuffer.isView(value) ? value.toString('latin1') : value,
      ]),
    );
  try {
    return await database.run(async (db) => {
      const dump = {};
      for (const { name } of await db.introspection.getTables())
        dump[name] = (await sql`select * from ${sql.table(name)}`.execute(db)).rows.map(asText);
      return dump;
    });
  } finally {
    await database.close();
  }
}

/** How many messages a service has taken from a stream and not yet finished. */
export async function inHand(link, stream: string, group: string): Promise<number> {
  return (await link.run((redis) => redis.xpending(link.keys.stream(0, stream), group)))[0];
}

/** The state of each call that Redis knows and that is not done. */
export async function openCalls(link): Promise<string[]> {
  return link.run(async (redis) => {
    const keys = await redis.keys(link.keys.partition(0, 'ws:*:call:*'));
    const states = await Promise.all(keys.map((key) => redis.hget(key, 'state')));
    return states.filter((state) => state && state !== 'done');
  });
}
