import { WORKER_TOKEN_LIFETIME_MS_MAX, type WorkerRecord } from '#libs/contracts';
import { type RedisLink, Script } from '#libs/redis';
import { names } from './names.js';

// Long enough for its holder to be told that it has expired, with no question to control.
const EXPIRED_KEPT_MS = 60 * 60_000;
// Any write that was on its way when the token was revoked has expired by then.
const TOMBSTONE_KEPT_MS = WORKER_TOKEN_LIFETIME_MS_MAX + EXPIRED_KEPT_MS;

const PUT_LEASE = new Script(
  'admits',
  `
local lease = redis.call('GET', KEYS[1])
if lease == 'revoked' then return 0 end
if tonumber(lease or 0) < tonumber(ARGV[1]) then redis.call('SET', KEYS[1], ARGV[1], 'PXAT', ARGV[2]) end
return 1`,
);

const PUT_RECORD = new Script(
  'admits',
  `
local text = redis.call('GET', KEYS[1])
local known = text and cjson.decode(text)
if known and known.revoked then return 0 end
if not known or known.expiresAt < tonumber(ARGV[1]) then redis.call('SET', KEYS[1], ARGV[3], 'PXAT', ARGV[2]) end
return 1`,
);

// Revoking must work when Redis is full.
const TOMBSTONE = new Script('finishes', `redis.call('SET', KEYS[1], ARGV[1], 'PX', ${TOMBSTONE_KEPT_MS})`);

/**
 * A worker's token is a record, which edge finds by the hash, and a lease inside the partition, which the
 * fence reads. Both expire by themselves. Writes may be repeated, and may come in any order.
 */
export class RedisWorkerTokens {
  constructor(private readonly link: RedisLink) {}

  /** Stores a token, or renews it: the latest `expiresAt` stands. Gives false if it has been revoked. */
  async put(hash: string, record: WorkerRecord): Promise<boolean> {
    if (record.revoked) {
      await this.revoke(hash, record);
      return false;
    }
    const { link } = this;
    const times = [record.expiresAt, record.expiresAt + EXPIRED_KEPT_MS];
    return (
      (await link.eval(PUT_LEASE, [names.lease(link.keys, record, record.id)], times)) === 1 &&
      (await link.eval(PUT_RECORD, [link.keys.virtualKey(hash)], [...times, JSON.stringify(record)])) === 1
    );
  }

  /** Holds even if the token has yet to be put. */
  async revoke(hash: string, record: TokenNames): Promise<void> {
    const { link } = this;
    const { id, workspace, partition, agent, env } = record;
    const tombstone = { format: 1, id, workspace, partition, agent, env, revoked: true };
    await link.eval(TOMBSTONE, [names.lease(link.keys, record, id)], ['revoked']);
    await link.eval(TOMBSTONE, [link.keys.virtualKey(hash)], [JSON.stringify(tombstone)]);
  }
}

type TokenNames = Pick<WorkerRecord, 'id' | 'workspace' | 'partition' | 'agent' | 'env'>;
