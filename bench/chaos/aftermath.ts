import assert from 'node:assert/strict';
import { pause } from '#libs/async';
import { messageOf, type Standing, type UsageTotal } from '#libs/contracts';
import { SERVICES } from '#libs/runtime';
import { type Answered, eventually, testLink } from '#libs/testkit';
import type { Account, History } from './history.js';
import type { Stage } from './stage.js';

const SETTLING_MS_MAX = 180_000;

/** A read of the admin API, which may have to wait for control to recover. */
export function read({ fleet }: Stage, path: string): Promise<Answered> {
  return eventually(async () => {
    const answered = await fleet.admin('GET', path);
    assert.equal(answered.status, 200, answered.text);
    return answered;
  }, 60_000);
}

async function accountsOf(stage: Stage): Promise<History['accounts']> {
  const { usage } = (await read(stage, '/usage')).body as { usage: UsageTotal[] };
  const accountOf = async (agent: string): Promise<Account> => {
    const standing = (await read(stage, `/agents/${agent}/budget`)).body as Standing;
    const stored = usage.reduce((sum, total) => sum + (total.agent === agent ? total.microUsd : 0), 0);
    return { spent: standing.spentMicroUsd, reserved: standing.reservedMicroUsd, stored };
  };
  return { texter: await accountOf('texter'), writer: await accountOf('writer') };
}

/** Waits until the gateway has nothing left to do, even for callers that have gone. */
async function settle(stage: Stage): Promise<void> {
  const link = await testLink({ url: stage.redis.url, prefix: stage.fleet.prefix });
  const isSettled = async (): Promise<void> => {
    await pause(500);
    await stage.probe(SERVICES);
    assert.equal(stage.unready.length, 0, `${stage.unready.join(', ')} did not become ready`);
    const open = await link.run((redis) => redis.get(link.keys.partition(0, 'backlog-bytes')));
    assert.equal(open, '0', `${String(open)} bytes of calls did not finish`);
    const { receipts } = (await read(stage, '/receipts?verification=pending')).body as {
      receipts: unknown[];
    };
    assert.equal(receipts.length, 0, `${receipts.length} receipts stayed pending`);
    for (const { spent, reserved, stored } of Object.values(await accountsOf(stage)))
      assert(reserved === 0 && spent === stored, 'spend was not settled');
  };
  await eventually(isSettled, SETTLING_MS_MAX)
    .catch((error: unknown) => stage.mishaps.push(messageOf(error)))
    .finally(() => link.close());
}

/** The gateway's side of the history. */
export async function aftermathOf(
  stage: Stage,
  checkpoints: string[],
): Promise<Pick<History, 'ledger' | 'accounts' | 'searches' | 'mishaps'>> {
  await settle(stage);
  const { vkey } = (await read(stage, '/ledger/key')).body as { vkey: string };
  const { text } = await read(stage, '/ledger/export');
  const accounts = await accountsOf(stage);
  await stage.scrape();
  stage.leaks.reader('answers')(text);
  stage.leaks.reader('logs')(stage.fleet.logs);
  return {
    ledger: { text, vkey, checkpoints },
    accounts,
    searches: stage.leaks.searches,
    mishaps: stage.mishaps,
  };
}
