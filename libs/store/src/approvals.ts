import {
  type Approval,
  ApprovalRequest,
  type Approvals,
  type ApprovalsRead,
  type ApprovalState,
  type Home,
  type Id,
} from '#libs/contracts';
import { type RedisLink, Script } from '#libs/redis';
import { NOW } from './lua.js';
import { names } from './names.js';

const READ = new Script(
  'finishes',
  `${NOW}
local found = {}
for index, key in ipairs(KEYS) do found[index] = redis.call('HMGET', key, 'request', 'state', 'reason') end
return {now, found}`,
);

// Only a pending approval moves, so a decision that is carried over twice cannot revive a spent one.
const DECIDE = new Script(
  'finishes',
  `
local approval, pending = unpack(KEYS)
local id, state, reason = unpack(ARGV)
if redis.call('HGET', approval, 'state') ~= 'pending' then return end
redis.call('HSET', approval, 'state', state, 'reason', reason)
redis.call('ZREM', pending, id)`,
);

type Row = [request: string | null, state: ApprovalState, reason: string | null];

/** Approvals as policy sees them. The ring makes and spends them. */
export class RedisApprovals implements Approvals {
  constructor(private readonly link: RedisLink) {}

  async find(home: Home, id: Id<'apr'>): Promise<Approval | undefined> {
    return (await this.read(home, [id])).approvals[0];
  }

  async ofCall(home: Home, fingerprint: string): Promise<ApprovalsRead> {
    const index = names.approvalsOfCall(this.link.keys, home, fingerprint);
    const revision = (await this.link.run((redis) => redis.get(index))) ?? '';
    return { revision, ...(await this.read(home, revision.split(' '))) };
  }

  async decide(
    home: Home,
    { id, agent }: { id: Id<'apr'>; agent: string },
    state: 'approved' | 'rejected',
    reason: string,
  ): Promise<void> {
    const { keys } = this.link;
    await this.link.eval(
      DECIDE,
      [names.approval(keys, home, id), names.pendingApprovals(keys, home, agent)],
      [id, state, reason],
    );
  }

  private async read(home: Home, ids: string[]): Promise<Omit<ApprovalsRead, 'revision'>> {
    const keys = ids.map((id) => names.approval(this.link.keys, home, id));
    const [now, rows] = await this.link.eval<[number, Row[]]>(READ, keys, []);
    const approvals = rows.flatMap(([text, state, reason]): Approval[] => {
      if (text === null) return [];
      const request = ApprovalRequest.parse(JSON.parse(text));
      const lapsed = now >= request.expiresAt && state !== 'spent';
      return [{ request, state: lapsed ? 'expired' : state, ...(reason && { reason }) }];
    });
    return { now, approvals };
  }
}
