import { Gauge } from 'prom-client';
import { InboundMessage, PermitMessage } from '#libs/contracts';
import { Egress } from '#libs/egress';
import {
  closeDeadPermit,
  type ExecutionDeps,
  Lanes,
  PERMITS_IN_HAND_MAX,
  type SlackCallbackDeps,
} from '#libs/execution';
import { type Environment, type RunningService, setting, startService, watchSnapshots } from '#libs/runtime';
import { RedisSealedSecrets, ringsOf } from '#libs/store';
import { subscription } from '#libs/streams';
import { Unwrapper } from '#libs/vault/unwrap';
import { InboundController } from './inbound.controller.js';
import { modelRoute } from './model-route.js';
import { sendNotices } from './notices.js';
import { runErrands } from './errands.js';
import { PermitsController } from './permits.controller.js';
import { usageRecorder } from './usage.js';

export function start(env: Environment): Promise<RunningService> {
  return startService(
    {
      name: 'dispatch',
      defaultPort: 8083,
      settings: {
        COUNTERFOIL_VAULT_IDENTITY: setting.text.regex(
          /^AGE-SECRET-KEY-1[0-9A-Z]{58}$/,
          'must be an age identity, AGE-SECRET-KEY-1…',
        ),
      },
      async build(context) {
        const { link, settings, metrics } = context;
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
        const unwrapper = new Unwrapper(settings.COUNTERFOIL_VAULT_IDENTITY);
        const secrets = new RedisSealedSecrets(link);
        const deps: ExecutionDeps & SlackCallbackDeps = {
          snapshots,
          ringOf,
          egress,
          lanes,
          unwrapper,
          secrets,
          record: usageRecorder(context),
          log: context.log,
          presses: sendNotices({ snapshots, secrets, unwrapper, egress }, context),
        };
        runErrands(deps, context);
        return {
          ...modelRoute(context, { snapshots, secrets, unwrapper, egress }),
          controllers: [PermitsController, InboundController],
          deps,
          checks: { snapshots: () => snapshots.ready },
          subscriptions: [
            subscription({ stream: 'inbound', schema: InboundMessage, concurrency: 16 }),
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
