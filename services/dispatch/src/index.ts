import { Gauge } from 'prom-client';
import { InboundMessage, PermitMessage, VaultMessage } from '#libs/contracts';
import { Refresher, type VaultDeps } from '#libs/credentials';
import { Egress } from '#libs/egress';
import {
  closeDeadPermit,
  type ExecutionDeps,
  Lanes,
  PERMITS_IN_HAND_MAX,
  type SlackCallbackDeps,
} from '#libs/execution';
import { McpClients } from '#libs/mcp-client';
import {
  type Environment,
  type RunningService,
  SettingsError,
  startService,
  watchSnapshots,
} from '#libs/runtime';
import { RedisCancellations, RedisGrants, RedisSealedSecrets, ringsOf } from '#libs/store';
import { subscription } from '#libs/streams';
import { Unwrapper, unwrappingKeysOf, UnwrappingSettings } from '#libs/vault/unwrap';
import { deliverCommands } from './commands.js';
import { InboundController } from './inbound.controller.js';
import { modelRoute } from './model-route.js';
import { sendNotices } from './notices.js';
import { runErrands } from './errands.js';
import { runIntrospections } from './introspections.js';
import { PermitsController } from './permits.controller.js';
import { usageRecorder } from './usage.js';
import { VaultController } from './vault.controller.js';

export function start(env: Environment): Promise<RunningService> {
  return startService(
    {
      name: 'dispatch',
      defaultPort: 8083,
      settings: UnwrappingSettings.shape,
      async build(context) {
        const { link, settings, metrics, log } = context;
        const keys = await unwrappingKeysOf(settings);
        if ('fault' in keys) throw new SettingsError(`dispatch cannot start:\n  ${keys.fault}`);
        const snapshots = await watchSnapshots(context);
        const ringOf = ringsOf(link);
        const egress = new Egress();
        context.onStop(() => egress.close());
        const lanes = new Lanes();
        new Gauge({
          name: 'counterfoil_breakers_open',
          help: 'Connections whose breaker is open on this replica.',
          registers: [metrics],
          collect() {
            this.set(lanes.openBreakers);
          },
        });
        const unwrapper = new Unwrapper(keys);
        const secrets = new RedisSealedSecrets(link);
        const grants = new RedisGrants(link);
        const refresher = new Refresher({
          grants,
          unwrapper,
          egress,
          log,
          leaseMs: settings.COUNTERFOIL_LEASE_MS,
        });
        context.onStop(() => refresher.stop());
        const cancellations = new RedisCancellations(link, context.partitions);
        context.onStop(() => cancellations.close());
        const deps: ExecutionDeps & SlackCallbackDeps & VaultDeps = {
          snapshots,
          ringOf,
          egress,
          lanes,
          mcpClients: new McpClients(),
          cancellations,
          unwrapper,
          secrets,
          grants,
          refresher,
          record: usageRecorder(context),
          log,
          tracer: context.tracer,
          presses: sendNotices({ snapshots, secrets, unwrapper, egress }, context),
        };
        runErrands(deps, context);
        runIntrospections(deps, snapshots, context);
        deliverCommands(deps, context);
        return {
          ...modelRoute(context, { snapshots, secrets, unwrapper, egress }),
          controllers: [PermitsController, InboundController, VaultController],
          deps,
          checks: { snapshots: () => snapshots.ready },
          subscriptions: [
            subscription({ stream: 'inbound', schema: InboundMessage, concurrency: 16 }),
            subscription({ stream: 'vault', schema: VaultMessage, concurrency: 16 }),
            subscription({
              stream: 'permits',
              schema: PermitMessage,
              concurrency: PERMITS_IN_HAND_MAX,
              giveUp: (permit, { partition }) => closeDeadPermit(ringOf(partition), permit),
            }),
          ],
        };
      },
    },
    env,
  );
}
