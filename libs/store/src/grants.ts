import {
  type Grant,
  type GrantMessage,
  grantNameOf,
  type GrantOwner,
  type GrantRead,
  type Grants,
  type Home,
  NotReady,
} from '#libs/contracts';
import { type RedisLink, Script } from '#libs/redis';

const FORMAT = 1;
/** For a token that is had for the asking. */
const UNKEPT_LIFE_MS = 24 * 60 * 60_000;

// All of these finish: a refresh token that has been spent must be stored even at `maxmemory`.
const STORED = `
local grant, lease, stream = unpack(KEYS)
local stored = redis.call('HMGET', grant, 'login', 'turn', 'kept', 'holder', 'state', 'sealed', 'fault')
local login, turn, kept = tonumber(stored[1] or 0), tonumber(stored[2] or 0), tonumber(stored[3] or 0)
local function put()
  redis.call('HSET', grant, 'format', ${FORMAT}, 'login', ARGV[1], 'turn', ARGV[2], 'state', ARGV[3], 'sealed', ARGV[4], 'fault', ARGV[5])
end`;

const READ = new Script(
  'finishes',
  `${STORED}
return { login, turn, stored[5] or 'none', stored[6] or '', stored[7] or '', kept, redis.call('EXISTS', lease) }`,
);

// Control reads the grant when it takes the message, so one message does for any number of turns.
const ADVANCE = new Script(
  'finishes',
  `${STORED}
local holder, leaseMs, message = ARGV[6], ARGV[7], ARGV[8]
local isRepeat = turn == tonumber(ARGV[2]) and stored[4] == holder
if login == 0 and message ~= '' then return 'lost' end
if login ~= tonumber(ARGV[1]) or not (isRepeat or turn < tonumber(ARGV[2])) then return 'passed' end
put()
redis.call('HSET', grant, 'holder', holder)
if ARGV[3] == 'refreshing' then redis.call('SET', lease, holder, 'PX', leaseMs) else redis.call('DEL', lease) end
if message == '' then
  if login == 0 then redis.call('PEXPIRE', grant, ${UNKEPT_LIFE_MS}) end
elseif kept == turn and not isRepeat then
  redis.call('XADD', stream, '*', 'm', message)
end
return 'taken'`,
);

// A lease that lapsed in an outage, or went with Redis's data, is taken up again.
const RENEW = new Script(
  'finishes',
  `${STORED}
if stored[5] == 'refreshing' and (stored[4] or ARGV[1]) == ARGV[1] then redis.call('SET', lease, ARGV[1], 'PX', ARGV[2]) end`,
);

const MIRROR = new Script(
  'finishes',
  `${STORED}
local newLogin, newTurn = tonumber(ARGV[1]), tonumber(ARGV[2])
if login > newLogin or (login == newLogin and turn > newTurn) then return 0 end
if login < newLogin or turn < newTurn then
  redis.call('DEL', grant, lease)
  put()
end
redis.call('HSET', grant, 'kept', newTurn)
return 1`,
);

export class RedisGrants implements Grants {
  constructor(private readonly link: RedisLink) {}

  async read(home: Home, owner: GrantOwner): Promise<GrantRead> {
    const [login, turn, state, sealed, fault, kept, leased] = await this.run<
      [number, number, Grant['state'], string, string, number, number]
    >(READ, home, owner, []);
    return { login, turn, state, sealed, fault, kept: kept === turn, leased: leased === 1 };
  }

  async advance(...[home, owner, next, { holder, leaseMs, durable }]: Parameters<Grants['advance']>) {
    const message: GrantMessage = { v: 1, workspace: home.workspace, owner };
    const args = [...fieldsOf(next), holder, leaseMs, durable ? JSON.stringify(message) : ''];
    const result = await this.run(ADVANCE, home, owner, args);
    if (result === 'lost')
      throw new NotReady('Redis has lost its grants, and control has yet to put them back');
    return result === 'taken';
  }

  async renewLease(...[home, owner, { holder, leaseMs }]: Parameters<Grants['renewLease']>): Promise<void> {
    await this.run(RENEW, home, owner, [holder, leaseMs]);
  }

  /** Control's write of what SQL holds. It never moves a grant back, and gives false where Redis is ahead. */
  async mirror(home: Home, owner: GrantOwner, grant: Grant): Promise<boolean> {
    return (await this.run(MIRROR, home, owner, fieldsOf(grant))) === 1;
  }

  private run<T>(script: Script, home: Home, owner: GrantOwner, args: (string | number)[]): Promise<T> {
    const { keys } = this.link;
    const name = grantNameOf(owner);
    const names = [keys.workspace(home, name), keys.workspace(home, `lease:${name}`)];
    return this.link.eval<T>(script, [...names, keys.stream(home.partition, 'grants')], args);
  }
}

function fieldsOf({ login, turn, state, sealed, fault }: Grant): (string | number)[] {
  return [login, turn, state, sealed, fault];
}
