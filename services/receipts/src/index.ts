import { ConsoleUrl, type Errand, OutcomeMessage, QueryMessage, SettlementMessage } from '#libs/contracts';
import { JobQueues } from '#libs/jobs';
import { GroupCommit, type RecordingDeps, SnapshotArchive, Strongbox } from '#libs/recording';
import { type Environment, type RunningService, setting, startService } from '#libs/runtime';
import {
  Database,
  HoldingTable,
  LedgerReader,
  LedgerWriter,
  VendorEventTable,
  WatchTable,
  WorkspaceTable,
} from '#libs/sql';
import { RedisLostCalls, ringsOf } from '#libs/store';
import { subscription } from '#libs/streams';
import { LedgerController } from './ledger.controller.js';
import { ledgerObserver } from './metrics.js';
import { newsDeps } from './news.js';
import { settlementDeps, SETTLEMENTS_IN_HAND_MAX, SettlementsController } from './settlements.js';
import { keepUp, ledgerSettings, signingOf } from './upkeep.js';
import { keepWatching } from './watching.js';

export function start(env: Environment): Promise<RunningService> {
  return startService(
    {
      name: 'receipts',
      defaultPort: 8084,
      settings: {
        DATABASE_URL: setting.databaseUrl,
        ...ledgerSettings,
        COUNTERFOIL_STORAGE_KEY: setting.key32,
        COUNTERFOIL_CONSOLE_URL: ConsoleUrl.optional(),
      },
      async build(context) {
        const { settings, link, onStop } = context;
        const database = Database.open(settings.DATABASE_URL, context.log);
        onStop(() => database.close());
        const writer = new LedgerWriter(database, signingOf(settings), ledgerObserver(context));
        const reader = new LedgerReader(database);
        const holdings = new HoldingTable(database);
        keepUp({ reader, writer, holdings }, settings, context);
        const errands = new JobQueues<Errand>(link, 'errands');
        onStop(() => errands.close());
        const deps: RecordingDeps = {
          errands,
          snapshots: new SnapshotArchive(new WorkspaceTable(database)),
          watches: new WatchTable(database),
          events: new VendorEventTable(database),
          ringOf: ringsOf(link),
          lostCalls: new RedisLostCalls(link),
          holdings,
          writer,
          reader,
          commits: new GroupCommit(writer, context.tracer),
          strongbox: new Strongbox(settings.COUNTERFOIL_STORAGE_KEY, context.log),
        };
        keepWatching(deps, context);
        return {
          controllers: [LedgerController, SettlementsController],
          deps: {
            ...deps,
            ...newsDeps(deps, database, context),
            ...(await settlementDeps(database, context)),
          },
          checks: { database: () => database.installation().then(Boolean) },
          subscriptions: [
            subscription({
              stream: 'outcomes',
              schema: OutcomeMessage,
              concurrency: 1024,
              neverGiveUp: true,
            }),
            subscription({ stream: 'queries', schema: QueryMessage, concurrency: 16 }),
            subscription({
              stream: 'settlements',
              schema: SettlementMessage,
              concurrency: SETTLEMENTS_IN_HAND_MAX,
              neverGiveUp: true,
            }),
          ],
        };
      },
    },
    env,
  );
}
