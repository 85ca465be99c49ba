import { type CaseGrant, type Home, NotReady, type WorkerRecord } from '#libs/contracts';
import { type RedisLink, Script } from '#libs/redis';
import { RedisBudgets } from './budgets.js';
import { NOW } from './lua.js';
import { names } from './names.js';
import { TAKE_RATE } from './ring-scripts.js';
import { RedisWorkerTokens } from './worker-tokens.js';

const LAST_AS_LONG_AS_THE_LONGEST = `
local longest = redis.call('ZRANGE', grants, -1, -1, 'WITHSCORES')[2]
if longest then redis.call('PEXPIREAT', grants, longest) end`;

const GRANT = new Script(
  'admits',
  `
local grants, lease = unpack(KEYS)
if redis.call('GET', lease) == 'revoked' then return end
for index = 2, #ARGV do redis.call('ZADD', grants, 'GT', ARGV[1], ARGV[index]) end
${LAST_AS_LONG_AS_THE_LONGEST}`,
);

const WITHDRAW = new Script(
  'finishes',
  `
local grants = KEYS[1]
redis.call('ZREM', grants, unpack(ARGV))
${LAST_AS_LONG_AS_THE_LONGEST}`,
);

const HELD = new Script(
  'finishes',
  `
if redis.call('EXISTS', KEYS[2]) == 0 then return false end
${NOW}
return redis.call('ZRANGEBYSCORE', KEYS[1], math.max(now, tonumber(ARGV[1])) + 1, '+inf')`,
);

/** A worker's token, and the grants that came with it. */
export interface Rights {
  hash: string;
  record: WorkerRecord;
  grants: CaseGrant[];
  /** What SQL knows the binding to have spent, where it has a budget. */
  spentMicroUsd?: number;
}

// Each run has members of its own, so ending one cannot take what a sibling needs.
const membersOf = ({ record, grants }: Rights): string[] => grants.map((grant) => `${grant} ${record.id}`);

/** What workers may do on cases. Writes may be repeated and may come in any order: a revocation always wins. */
export class RedisCaseRights {
  private readonly tokens: RedisWorkerTokens;

  constructor(private readonly link: RedisLink) {
    this.tokens = new RedisWorkerTokens(link);
  }

  /** Gives or renews. The grants go first, so that a good token never lacks them. False if it is revoked. */
  async give(rights: Rights): Promise<boolean> {
    const { hash, record, spentMicroUsd } = rights;
    if (spentMicroUsd) await new RedisBudgets(this.link).restoreBinding(record, record.work, spentMicroUsd);
    const keys = [this.keyOf(record), names.lease(this.link.keys, record, record.id)];
    await this.link.eval(GRANT, keys, [record.expiresAt, ...membersOf(rights)]);
    return this.tokens.put(hash, record);
  }

  /** The token goes first: its tombstone keeps a late `give` from bringing the grants back. */
  async revoke(rights: Rights): Promise<void> {
    await this.tokens.revoke(rights.hash, rights.record);
    await this.link.eval(WITHDRAW, [this.keyOf(rights.record)], membersOf(rights));
  }

  /** What the worker's identity holds on its case, from all its runs there. */
  async held(worker: WorkerRecord, now: number): Promise<CaseGrant[]> {
    const keys = [this.keyOf(worker), names.filled(this.link.keys, worker.partition)];
    const members = await this.link.eval<string[] | null>(HELD, keys, [now]);
    if (!Array.isArray(members)) throw new NotReady('Redis is being refilled');
    return [...new Set(members.map((member) => member.split(' ')[0] as CaseGrant))];
  }

  /** Counts a case that `agent` opens, once for each `id`. Gives 0, or the milliseconds until there is room. */
  takeOpening(home: Home, agent: string, id: string, perMinute: number): Promise<number> {
    return this.link.eval(TAKE_RATE, [this.link.keys.workspace(home, `case-rate:${agent}`)], [id, perMinute]);
  }

  async isRevoked(home: Home, runId: string): Promise<boolean> {
    return (
      (await this.link.run((redis) => redis.get(names.lease(this.link.keys, home, runId)))) === 'revoked'
    );
  }

  private keyOf(record: WorkerRecord): string {
    return this.link.keys.workspace(record, `case-grants:${record.work.caseId}:${record.agent}`);
  }
}
