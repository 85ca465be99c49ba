import {
  accountsOf,
  type Home,
  type OutcomeOf,
  type ReplyMessage,
  type SettlementMessage,
} from '#libs/contracts';
import type { RecordingDeps } from './deps.js';

type Deps = Pick<RecordingDeps, 'holdings' | 'lostCalls'>;

// Control restores what SQL held when it looked. What is committed after that is put back from here.

/** Gives a call that Redis has lost its claim and its totals again, and only then answers its caller. */
export async function completeLost(
  { holdings, lostCalls }: Deps,
  home: Home,
  call: OutcomeOf<'outcome' | 'replay'>,
  reply: ReplyMessage,
): Promise<void> {
  const counters = call.decision?.reserved?.map(({ counter }) => counter) ?? [];
  await lostCalls.complete(home, call, reply, await holdings.totalsAmong(home.workspace, counters));
}

/** Counts against the budgets a settlement, now in SQL, whose reservation Redis has lost. */
export async function chargeLost(
  { holdings, lostCalls }: Deps,
  home: Home,
  settlement: SettlementMessage,
): Promise<void> {
  const stored = await holdings.spendAmong(home.workspace, settlement.month, accountsOf(settlement));
  await lostCalls.charge(home, settlement, stored);
}
