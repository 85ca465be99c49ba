import type { Session, SessionOwner, Sessions } from '#libs/contracts';
import { type RedisLink, Script } from '#libs/redis';
import { NOW } from './lua.js';

const BOUNDS = { idleMs: 24 * 60 * 60_000, perKey: 1000 };

// A key has a hash of its sessions' records, and a sorted set of when each expires.
const PRELUDE = `${NOW}
local records, expiries = unpack(KEYS)
local id, idleMs = ARGV[1], tonumber(ARGV[2])
local function renew()
  redis.call('ZADD', expiries, now + idleMs, id)
  redis.call('PEXPIRE', expiries, idleMs)
  redis.call('PEXPIRE', records, idleMs)
end
local function forget(each)
  redis.call('ZREM', expiries, each)
  redis.call('HDEL', records, each)
end
local leftMs = (redis.call('ZSCORE', expiries, id) or 0) - now`;

const OPEN = new Script(
  'admits',
  `${PRELUDE}
local surplus = math.max(redis.call('ZCOUNT', expiries, '-inf', now), redis.call('ZCARD', expiries) + 1 - ARGV[4])
if surplus > 0 then
  for _, each in ipairs(redis.call('ZRANGE', expiries, 0, surplus - 1)) do forget(each) end
end
redis.call('HSET', records, id, ARGV[3])
renew()`,
);

// Most uses write nothing, and so wait for no fsync.
const USE = new Script(
  'finishes',
  `${PRELUDE}
local record = leftMs > 0 and redis.call('HGET', records, id)
if not record then return false end
if ARGV[3] ~= '' then
  local changed = cjson.decode(record)
  for name, value in pairs(cjson.decode(ARGV[3])) do changed[name] = value end
  redis.call('HSET', records, id, cjson.encode(changed))
end
if idleMs - leftMs >= math.floor(idleMs / 10000) then renew() end
return record`,
);

const END = new Script('finishes', `${PRELUDE}\nforget(id)\nreturn leftMs > 0 and 1 or 0`);

export class RedisSessions implements Sessions {
  constructor(
    private readonly link: RedisLink,
    private readonly bounds = BOUNDS,
  ) {}

  async open(owner: SessionOwner, id: string, session: Session): Promise<void> {
    await this.run(OPEN, owner, id, JSON.stringify(session), this.bounds.perKey);
  }

  async use(owner: SessionOwner, id: string, change?: Partial<Session>): Promise<Session | undefined> {
    const stored = await this.run<string | null>(USE, owner, id, change ? JSON.stringify(change) : '');
    const session = stored ? (JSON.parse(stored) as { format: number }) : undefined;
    // One from a later release is as good as gone: its client opens another.
    return session?.format === 1 ? (session as Session) : undefined;
  }

  async end(owner: SessionOwner, id: string): Promise<boolean> {
    return (await this.run(END, owner, id)) === 1;
  }

  private run<T>(script: Script, owner: SessionOwner, id: string, ...args: (string | number)[]): Promise<T> {
    const records = this.link.keys.workspace(owner, `sessions:${owner.id}`);
    return this.link.eval(script, [records, `${records}:expiries`], [id, this.bounds.idleMs, ...args]);
  }
}
