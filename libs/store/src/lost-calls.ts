import { holdingsOf, type Home, type LostCalls } from '#libs/contracts';
import { type RedisLink, Script } from '#libs/redis';
import { REPLY_LUA } from '#libs/streams';
import { BUDGET_LUA } from './budget-lua.js';
import { toolSettlementOf } from './budgets.js';
import { claimArgsOf, HOLDING_LUA } from './holding-lua.js';
import { NOW } from './lua.js';
import { names } from './names.js';

// Longer than a message waits to be delivered again.
const COUNTED_KEPT_MS = 60 * 60_000;

// Redis also forgets what is long done. Only what began before the partition was opened can have been lost.
const WAS_LOST = `
local function wasLost(filled, decidedAt)
  return redis.call('EXISTS', filled) == 0 or tonumber(redis.call('HGET', filled, 'openedAt') or 0) > tonumber(decidedAt)
end`;

// In a closed partition, SQL's figure is the whole truth. In an open one it lacks the calls in flight, so the
// amount is added instead. Control may have read it from SQL already: it then counts twice, and never not at all.
const COMPLETE = new Script(
  'finishes',
  `${NOW}${HOLDING_LUA}${REPLY_LUA}${WAS_LOST}
local filled, counted, replies, claim, claims = unpack(KEYS)
local receiptId, message, decidedAt, claimFate = unpack(ARGV)
if wasLost(filled, decidedAt) and redis.call('SET', counted, '', 'NX', 'PX', ${COUNTED_KEPT_MS}) then
  if claimFate == 'keep' then putClaim(claim, claims, unpack(ARGV, 5, 8)) end
  if claimFate == 'release' and redis.call('HGET', claim, 'receiptId') == receiptId then
    redis.call('DEL', claim)
    redis.call('ZREM', claims, receiptId)
  end
  local isOpen = redis.call('EXISTS', filled) == 1
  for index = 6, #KEYS do
    local amount, stored, till = unpack(ARGV, index * 3 - 9, index * 3 - 7)
    raiseTotal(KEYS[index], isOpen and (redis.call('GET', KEYS[index]) or 0) + amount or stored, till)
  end
end
reply(replies, receiptId, message)`,
);

const SETTLE = new Script(
  'finishes',
  `${BUDGET_LUA}${WAS_LOST}
local decidedAt, settlement = unpack(ARGV)
if not wasLost(KEYS[1], decidedAt) then return end
redis.call('XADD', KEYS[2], '*', 'm', '{"lost":true,"month":"' .. monthAt(decidedAt / 1000) .. '",' .. string.sub(settlement, 2))`,
);

const CHARGE = new Script(
  'finishes',
  `${BUDGET_LUA}
local filled, counted, budgetKey, binding = unpack(KEYS)
local month, charge = ARGV[1], tonumber(ARGV[2])
if not redis.call('SET', counted, '', 'NX', 'PX', ${COUNTED_KEPT_MS}) then return end
local isOpen = redis.call('EXISTS', filled) == 1
for index = 3, #ARGV, 2 do
  local budget = readBudget(budgetKey, ARGV[index])
  if budget.month == month then moveBudget(budget, isOpen and charge or math.max(ARGV[index + 1] - budget[1], 0), 0) end
end
if binding then moveBinding(binding, charge, 0) end`,
);

export class RedisLostCalls implements LostCalls {
  constructor(private readonly link: RedisLink) {}

  async complete(...[home, call, reply, stored]: Parameters<LostCalls['complete']>): Promise<void> {
    const { keys } = this.link;
    if (call.kind === 'outcome') await this.settle(home, call);
    const held = call.kind === 'outcome' ? holdingsOf(call, Date.now()) : undefined;
    // An intent was in SQL before its call was sent, so control has counted it.
    const totals = held?.keepsTotals && !call.decision?.tool?.destructive ? held.totals : [];
    await this.link.eval(
      COMPLETE,
      [
        names.filled(keys, home.partition),
        keys.workspace(home, `lost-call:${call.receiptId}`),
        keys.replies(home.partition, call.replyTo),
        keys.workspace(home, held?.claim?.name ?? 'claim'),
        names.claims(keys, home),
        ...totals.map(({ counter }) => names.total(keys, home, counter)),
      ],
      [
        call.receiptId,
        JSON.stringify(reply),
        call.decision?.decidedAt ?? call.receivedAt,
        ...(held?.claim
          ? [held.keepsClaim ? 'keep' : 'release', ...claimArgsOf(held.claim)]
          : ['', '', '', '', '']),
        ...totals.flatMap(({ counter, amount, until }) => [
          amount,
          stored.find((total) => total.counter === counter)?.amount ?? amount,
          until,
        ]),
      ],
    );
  }

  async settle(...[home, call]: Parameters<LostCalls['settle']>): Promise<void> {
    const settlement = toolSettlementOf(call, call.ending.outcome);
    if (call.decision && settlement) await settleLost(this.link, home, call.decision.decidedAt, settlement);
  }

  async charge(...[home, settlement, stored]: Parameters<LostCalls['charge']>): Promise<void> {
    const { keys } = this.link;
    const { id, month, microUsd, caseId, binding } = settlement;
    await this.link.eval(
      CHARGE,
      [
        names.filled(keys, home.partition),
        keys.workspace(home, `lost-charge:${id}`),
        names.budget(keys, home),
        ...(caseId && binding ? [names.bindingBudget(keys, home, { caseId, binding })] : []),
      ],
      [month, microUsd, ...stored.flatMap((total) => [total.account, total.microUsd])],
    );
  }
}

/** Sends the settlement of a reservation that went with Redis's data. */
export async function settleLost(
  link: RedisLink,
  { partition }: Home,
  decidedAt: number,
  settlement: string,
): Promise<void> {
  const keys = [names.filled(link.keys, partition), link.keys.stream(partition, 'settlements')];
  await link.eval(SETTLE, keys, [decidedAt, settlement]);
}
