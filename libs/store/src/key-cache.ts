import { isWorkerRecord, type KeyCache, KeyRecord } from '#libs/contracts';
import { type RedisLink, Script } from '#libs/redis';
import { names } from './names.js';
import { RedisWorkerTokens } from './worker-tokens.js';

// Revoking must work when Redis is full.
const MARK_REVOKED = new Script('finishes', `redis.call('SADD', KEYS[1], ARGV[1])`);
const TOMBSTONE = new Script('finishes', `redis.call('SET', KEYS[1], ARGV[1])`);

// Long enough for its holder to be told that it has expired, with no question to control.
const EXPIRED_KEPT_MS = 24 * 60 * 60_000;

/** A record lasts as long as its key, so that calls go on while control is down. */
export class RedisKeyCache implements KeyCache {
  constructor(private readonly link: RedisLink) {}

  async find(hash: string): Promise<KeyRecord | undefined> {
    const text = await this.link.run((redis) => redis.get(this.link.keys.virtualKey(hash)));
    return text === null ? undefined : KeyRecord.parse(JSON.parse(text));
  }

  async put(hash: string, record: KeyRecord): Promise<void> {
    const key = this.link.keys.virtualKey(hash);
    if (isWorkerRecord(record)) {
      await new RedisWorkerTokens(this.link).put(hash, record);
    } else if (record.revoked) {
      await this.link.eval(MARK_REVOKED, [names.revoked(this.link.keys, record)], [record.id]);
      await this.link.eval(TOMBSTONE, [key], [JSON.stringify(record)]);
    } else if (record.expiresAt === undefined) {
      await this.link.run((redis) => redis.set(key, JSON.stringify(record), 'NX'));
    } else {
      const keptUntil = record.expiresAt + EXPIRED_KEPT_MS;
      await this.link.run((redis) => redis.set(key, JSON.stringify(record), 'PXAT', keptUntil, 'NX'));
    }
  }
}
