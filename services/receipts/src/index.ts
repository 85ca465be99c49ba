import { Counter } from 'prom-client';
import { repeat } from '#libs/async';
import { OutcomeMessage, QueryMessage } from '#libs/contracts';
import { Signer } from '#libs/ledger';
import { GroupCommit, Strongbox } from '#libs/recording';
import { type Environment, type RunningService, setting, startService } from '#libs/runtime';
import { Database, LedgerReader, LedgerWriter } from '#libs/sql';
import { ringsOf } from '#libs/store';
import { subscription } from '#libs/streams';
import { LedgerController, type ReceiptsDeps } from './ledger.controller.js';

const SWEEP_EVERY_MS = 60_000;

export function start(env: Environment): Promise<RunningService> {
  return startService(
    {
      name: 'receipts',
      defaultPort: 8084,
      settings: {
        DATABASE_URL: setting.databaseUrl,
        COUNTERFOIL_SIGNING_KEY: setting.key32,
        COUNTERFOIL_STORAGE_KEY: setting.key32,
      },
      build({ settings, link, log, metrics, onStop }) {
        const database = Database.open(settings.DATABASE_URL);
        onStop(() => database.close());
        const writer = new LedgerWriter(database, new Signer(settings.COUNTERFOIL_SIGNING_KEY));
        const sweeping = repeat(
          SWEEP_EVERY_MS,
          () => writer.sweepResults(Date.now()),
          (err) => log.warn({ err }, 'sweeping old results failed'),
        );
        onStop(() => sweeping.stop());
        const deps: ReceiptsDeps = {
          ringOf: ringsOf(link),
          writer,
          reader: new LedgerReader(database),
          commits: new GroupCommit(writer),
          strongbox: new Strongbox(settings.COUNTERFOIL_STORAGE_KEY),
          receipts: new Counter({
            name: 'counterfoil_receipts_total',
            help: 'Receipts committed.',
            labelNames: ['outcome'],
            registers: [metrics],
          }),
        };
        return {
          controllers: [LedgerController],
          deps,
          checks: { database: () => database.installation().then(Boolean) },
          subscriptions: [
            subscription({
              stream: 'outcomes',
              schema: OutcomeMessage,
              concurrency: 1024,
              neverGiveUp: true,
            }),
            subscription({ stream: 'queries', schema: QueryMessage, concurrency: 16 }),
          ],
        };
      },
    },
    env,
  );
}
