import { Inject } from '@nestjs/common';
import { EventPattern, Payload } from '@nestjs/microservices';
import { Batcher, pause, repeat } from '#libs/async';
import type { SettlementMessage } from '#libs/contracts';
import { totalsOf } from '#libs/metering';
import { DEPS, type ServiceContext } from '#libs/runtime';
import { type Database, SpendTable } from '#libs/sql';
import { StreamController } from '#libs/streams';

const BATCH_SIZE_MAX = 1000;
export const SETTLEMENTS_IN_HAND_MAX = 2 * BATCH_SIZE_MAX;
// No caller waits for these, and each commit costs an fsync.
const BETWEEN_COMMITS_MS = 100;
const FORGET_EVERY_MS = 60_000;

export interface SettlementDeps {
  settlements: Batcher<SettlementMessage>;
}

@StreamController()
export class SettlementsController {
  constructor(@Inject(DEPS) private readonly deps: SettlementDeps) {}

  @EventPattern('settlements')
  fold(@Payload() settlement: SettlementMessage): Promise<void> {
    return this.deps.settlements.add(settlement);
  }
}

export function settlementDeps(database: Database, { log, onStop }: ServiceContext): SettlementDeps {
  const spend = new SpendTable(database);
  const forgetting = repeat(
    FORGET_EVERY_MS,
    () => spend.forgetOldIds(Date.now()),
    (err) => log.warn({ err }, 'forgetting old settlements failed'),
  );
  onStop(() => forgetting.stop());
  return {
    settlements: new Batcher(async (batch) => {
      await spend.fold(batch, totalsOf);
      if (batch.length < BATCH_SIZE_MAX) await pause(BETWEEN_COMMITS_MS);
    }, BATCH_SIZE_MAX),
  };
}
