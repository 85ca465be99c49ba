import { Counter } from 'prom-client';
import { Batcher, pause } from '#libs/async';
import { UsageMessage } from '#libs/contracts';
import { rollUp } from '#libs/metering';
import { type Environment, type RunningService, setting, startService } from '#libs/runtime';
import { Database, UsageTable } from '#libs/sql';
import { subscription } from '#libs/streams';
import { UsageController } from './usage.controller.js';

const MESSAGES_IN_HAND_MAX = 32;
/** No call waits for usage, and each commit costs an fsync. */
const GATHER_MS = 250;

export function start(env: Environment): Promise<RunningService> {
  return startService(
    {
      name: 'meter',
      defaultPort: 8085,
      settings: { DATABASE_URL: setting.databaseUrl },
      build({ settings, log, metrics, tracer, onStop }) {
        const database = Database.open(settings.DATABASE_URL, log);
        onStop(() => database.close());
        const usage = new UsageTable(database);
        const stored = new Counter({
          name: 'counterfoil_usage_stored_total',
          help: 'Usage events rolled up into SQL.',
          registers: [metrics],
        });
        const batcher = new Batcher<UsageMessage>(
          async (messages) => {
            const events = messages.flatMap((message) => message.events);
            await usage.add(
              rollUp(events),
              messages.flatMap(({ dropped = [] }) => dropped),
            );
            stored.inc(events.length);
          },
          MESSAGES_IN_HAND_MAX,
          () => pause(GATHER_MS),
        );
        return {
          controllers: [UsageController],
          deps: { batcher, tracer },
          checks: { database: () => database.installation().then(Boolean) },
          subscriptions: [
            subscription({ stream: 'usage', schema: UsageMessage, concurrency: MESSAGES_IN_HAND_MAX }),
          ],
        };
      },
    },
    env,
  );
}
