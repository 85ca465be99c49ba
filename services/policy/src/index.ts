import { Counter } from 'prom-client';
import { type AdmissionResult, refuseDeadCall } from '#libs/admission';
import { preparePolicies } from '#libs/authz';
import { CallMessage, ModelCallMessage } from '#libs/contracts';
import { type ModelAdmissionDeps, refuseDeadModelCall } from '#libs/model-admission';
import {
  type Environment,
  fromZero,
  type RunningService,
  setting,
  startService,
  watchSnapshots,
} from '#libs/runtime';
import { RedisApprovals, reservationsOf, ringsOf } from '#libs/store';
import { subscription } from '#libs/streams';
import { CallsController, type PolicyDeps } from './calls.controller.js';
import { keepExpiring, ModelCallsController } from './model-calls.js';

const RESULTS: AdmissionResult[] = ['permitted', 'denied', 'held', 'replay', 'parked', 'moved_on'];

export function start(env: Environment): Promise<RunningService> {
  return startService(
    {
      name: 'policy',
      defaultPort: 8082,
      settings: { COUNTERFOIL_IDEMPOTENCY_KEYS_MAX: setting.whole(1_000_000, 1) },
      async build(context) {
        const snapshots = await watchSnapshots(context, preparePolicies);
        const ringOf = ringsOf(context.link);
        const decisions = new Counter({
          name: 'counterfoil_decisions_total',
          help: 'Calls taken off the calls stream, by what policy did with them.',
          labelNames: ['result'],
          registers: [context.metrics],
        });
        fromZero(decisions, 'result', RESULTS);
        keepExpiring(context);
        return {
          controllers: [CallsController, ModelCallsController],
          deps: {
            snapshots,
            ringOf,
            approvals: new RedisApprovals(context.link),
            decisions,
            tracer: context.tracer,
            claimQuota: context.settings.COUNTERFOIL_IDEMPOTENCY_KEYS_MAX,
            reservationsOf: reservationsOf(context.link),
            leaseMs: context.settings.COUNTERFOIL_LEASE_MS,
          } satisfies PolicyDeps & ModelAdmissionDeps,
          checks: { snapshots: () => snapshots.ready },
          subscriptions: [
            subscription({
              stream: 'calls',
              schema: CallMessage,
              concurrency: 256,
              giveUp: (call, { partition }) => refuseDeadCall(ringOf(partition), call),
            }),
            subscription({
              stream: 'model-calls',
              schema: ModelCallMessage,
              concurrency: 256,
              giveUp: (call, { partition }) =>
                refuseDeadModelCall(reservationsOf(context.link)(partition), call),
            }),
          ],
        };
      },
    },
    env,
  );
}
