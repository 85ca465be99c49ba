import { randomUUID } from 'node:crypto';
import { type Home, type KeptClaim, type KeptHold, sponsorOf, type Total } from '#libs/contracts';
import { type RedisLink, Script } from '#libs/redis';
import { EXPIRED_KEPT_MS } from './admit-scripts.js';
import { claimArgsOf, HOLDING_LUA } from './holding-lua.js';
import { NOW } from './lua.js';
import { names } from './names.js';

const LAYOUT_FORMAT = 1;

// Replicas that race share one witness. It goes when the first of them is done, or with Redis's data.
const BEGIN = new Script(
  'admits',
  `
local witness, filled = unpack(KEYS)
if redis.call('EXISTS', filled) == 1 then return false end
redis.call('SET', witness, ARGV[1], 'NX')
return redis.call('GET', witness)`,
);

// Once calls run, what was read from SQL may be out of date: a claim released, or an approval spent.
const whileFilling = (body: string): Script =>
  new Script(
    'admits',
    `
if redis.call('GET', KEYS[1]) ~= ARGV[1] or redis.call('EXISTS', KEYS[2]) == 1 then return 0 end
${NOW}${HOLDING_LUA}${body}
return 1`,
  );

const CHECK = whileFilling('');

const PUT_CLAIMS = whileFilling(`
for index = 4, #KEYS do putClaim(KEYS[index], KEYS[3], unpack(ARGV, index * 4 - 14, index * 4 - 11)) end`);

const PUT_TOTALS = whileFilling(`
for index = 3, #KEYS do raiseTotal(KEYS[index], ARGV[index * 2 - 4], ARGV[index * 2 - 3]) end`);

const PUT_HOLDS = whileFilling(`
for each = 1, (#KEYS - 2) / 3 do
  local approval, index, pending = unpack(KEYS, each * 3, each * 3 + 2)
  local id, request, expiresAt, state, reason = unpack(ARGV, each * 5 - 3, each * 5 + 1)
  if (redis.call('HGET', approval, 'state') or 'pending') == 'pending' then
    redis.call('HSET', approval, 'state', state, 'reason', reason, 'request', request, 'expiresAt', expiresAt)
    redis.call('PEXPIREAT', approval, expiresAt + ${EXPIRED_KEPT_MS})
    if state == 'pending' then redis.call('ZADD', pending, expiresAt, id) else redis.call('ZREM', pending, id) end
    lastUntil(pending, expiresAt)
    local ids = redis.call('GET', index)
    if not (ids and ids:find(id, 1, true)) then redis.call('SET', index, ids and ids .. ' ' .. id or id, 'KEEPTTL') end
    lastUntil(index, expiresAt)
  end
end`);

const OPEN = whileFilling(`
redis.call('DEL', KEYS[1])
redis.call('HSET', KEYS[2], 'format', ${LAYOUT_FORMAT}, 'installation', ARGV[2], 'openedAt', now)`);

/** Another replica has opened the partition, or Redis has lost its data again. */
class Overtaken extends Error {}

/** One replica's writes to a partition that is closed to calls. */
export class Filling {
  private constructor(
    private readonly link: RedisLink,
    private readonly keys: string[],
    private readonly witness: string,
  ) {}

  /** Gives whether it was this replica that opened the partition. */
  static async run(
    link: RedisLink,
    partition: number,
    installation: string,
    fill: (filling: Filling) => Promise<void>,
  ): Promise<boolean> {
    const keys = [link.keys.partition(partition, 'filling'), names.filled(link.keys, partition)];
    const witness = await link.eval<string | null>(BEGIN, keys, [randomUUID()]);
    if (witness === null) return false;
    const filling = new Filling(link, keys, witness);
    try {
      await fill(filling);
      await filling.write(OPEN, [], [installation]);
      return true;
    } catch (error) {
      if (error instanceof Overtaken) return false;
      throw error;
    }
  }

  /** Ends this replica's work if it has been overtaken, as each write does. */
  check(): Promise<void> {
    return this.write(CHECK, [], []);
  }

  putClaims(home: Home, claims: KeptClaim[]): Promise<void> {
    const { keys } = this.link;
    return this.write(
      PUT_CLAIMS,
      [names.claims(keys, home), ...claims.map(({ name }) => keys.workspace(home, name))],
      claims.flatMap(claimArgsOf),
    );
  }

  putTotals(home: Home, totals: Total[]): Promise<void> {
    return this.write(
      PUT_TOTALS,
      totals.map(({ counter }) => names.total(this.link.keys, home, counter)),
      totals.flatMap(({ amount, until }) => [amount, until]),
    );
  }

  /** A request that is there already moves only if it is pending. */
  putHolds(home: Home, holds: KeptHold[]): Promise<void> {
    const { keys } = this.link;
    return this.write(
      PUT_HOLDS,
      holds.flatMap(({ request, fingerprint }) => [
        names.approval(keys, home, request.id),
        names.approvalsOfCall(keys, home, fingerprint),
        names.pendingApprovals(keys, home, sponsorOf(request)),
      ]),
      holds.flatMap(({ request, state, reason = '' }) => [
        request.id,
        JSON.stringify(request),
        request.expiresAt,
        state,
        reason,
      ]),
    );
  }

  private async write(script: Script, keys: string[], args: (string | number)[]): Promise<void> {
    if ((await this.link.eval(script, [...this.keys, ...keys], [this.witness, ...args])) === 0)
      throw new Overtaken();
  }
}
