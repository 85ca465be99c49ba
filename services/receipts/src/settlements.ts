import { Inject } from '@nestjs/common';
import { Ctx, Payload } from '@nestjs/microservices';
import { Batcher, pause, repeat } from '#libs/async';
import { alertsOf } from '#libs/budget';
import type { SettlementMessage, Snapshots } from '#libs/contracts';
import { totalsOf } from '#libs/metering';
import { announce, type NewsDeps } from '#libs/notices';
import { chargeLost, type RecordingDeps } from '#libs/recording';
import { DEPS, type ServiceContext, watchSnapshots } from '#libs/runtime';
import { type Database, SpendTable } from '#libs/sql';
import { OnStream, type StreamContext, StreamController } from '#libs/streams';
import { spanning, storeSpan, type Tracer } from '#libs/tracing';
import { spendObserver } from './metrics.js';

const BATCH_SIZE_MAX = 1000;
export const SETTLEMENTS_IN_HAND_MAX = 2 * BATCH_SIZE_MAX;
// No caller waits for these, and each commit costs an fsync.
const BETWEEN_COMMITS_MS = 100;
const FORGET_EVERY_MS = 60_000;

export interface SettlementDeps {
  settlements: Batcher<SettlementMessage>;
  budgetSnapshots: Snapshots;
  tracer?: Tracer;
}

@StreamController()
export class SettlementsController {
  constructor(
    @Inject(DEPS) private readonly deps: SettlementDeps & RecordingDeps & Pick<NewsDeps, 'notices'>,
  ) {}

  @OnStream('settlements')
  async fold(@Payload() settlement: SettlementMessage, @Ctx() { partition }: StreamContext): Promise<void> {
    const { settlements, budgetSnapshots, notices, tracer } = this.deps;
    await spanning(tracer?.start(storeSpan('spend', settlement)), settlements.add(settlement));
    const home = { workspace: settlement.workspace, partition };
    if (settlement.lost) await chargeLost(this.deps, home, settlement);
    for (const alert of alertsOf(await budgetSnapshots.current(home), settlement))
      await announce(notices, home, alert);
  }
}

export async function settlementDeps(database: Database, context: ServiceContext): Promise<SettlementDeps> {
  const { log, onStop } = context;
  const spend = new SpendTable(database);
  const observe = spendObserver(context);
  const forgetting = repeat(
    FORGET_EVERY_MS,
    () => spend.forgetOldIds(Date.now()),
    (err) => log.warn({ err }, 'forgetting old settlements failed'),
  );
  onStop(() => forgetting.stop());
  return {
    tracer: context.tracer,
    budgetSnapshots: await watchSnapshots(context),
    settlements: new Batcher(async (batch) => {
      for (const settlement of await spend.fold(batch, totalsOf)) observe(settlement);
      if (batch.length < BATCH_SIZE_MAX) await pause(BETWEEN_COMMITS_MS);
    }, BATCH_SIZE_MAX),
  };
}
