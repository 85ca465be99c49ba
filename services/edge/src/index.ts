import { Pool } from 'undici';
import { controlLookup, KEEP_ALIVE, KeyResolver } from '#libs/auth';
import { senderTo } from '#libs/flow';
import { originCheck, Throttle } from '#libs/intake';
import { type Environment, type RunningService, setting, startService, watchSnapshots } from '#libs/runtime';
import { RedisCancellations, RedisKeyCache, reservationsOf, ringsOf } from '#libs/store';
import { StreamsClient } from '#libs/streams';
import { accessLog } from './access-log.js';
import { withoutWorkspace } from './address.js';
import { announceAddress } from './announce.js';
import { watchBacklog } from './backlog.js';
import { addCaseRoutes, CASE_SETTINGS } from './case-routes.js';
import { showDepths } from './depths.js';
import { type EdgeDeps, guardRoutes, idsOfVisit } from './gate.js';
import { guardInbound } from './inbound.js';
import { InquiriesController } from './inquiries.controller.js';
import { INQUIRY_SETTINGS, inquiryDeps } from './inquiries.js';
import { LISTENING_SETTINGS, listeningDeps } from './listening.js';
import { McpController } from './mcp.controller.js';
import { addModelRoutes } from './model-routes.js';
import { RestController } from './rest.controller.js';
import { RouteController } from './route.controller.js';
import { shedAgain } from './shed-unread.js';
import { shedderFor, SHEDDING_SETTINGS } from './shedding.js';
import { SignInController } from './sign-in.controller.js';
import { SIGN_IN_SETTINGS, signInDeps } from './sign-in.js';
import { SLACK_CALLBACKS, SlackController } from './slack.controller.js';
import { VENDOR_WEBHOOKS, WebhooksController } from './webhooks.controller.js';

export function start(env: Environment): Promise<RunningService> {
  return startService(
    {
      name: 'edge',
      defaultPort: 8080,
      settings: {
        COUNTERFOIL_CONTROL_URL: setting.httpUrl,
        COUNTERFOIL_DISPATCH_URL: setting.httpUrl,
        COUNTERFOIL_SERVICE_SECRET: setting.token,
        COUNTERFOIL_ALLOWED_HOSTS: setting.list,
        COUNTERFOIL_ALLOWED_ORIGINS: setting.list,
        // Just under the minute after which MCP clients give up.
        COUNTERFOIL_CALL_TIMEOUT_MS: setting.whole(55_000, 100, 600_000),
        COUNTERFOIL_BACKLOG_BYTES_MAX: setting.whole(128 * 2 ** 20, 1024),
        COUNTERFOIL_BACKLOG_AGE_MS_MAX: setting.whole(10_000, 100),
        COUNTERFOIL_WEBHOOKS_PER_SECOND: setting.whole(100, 1),
        ...SHEDDING_SETTINGS,
        ...INQUIRY_SETTINGS,
        ...LISTENING_SETTINGS,
        ...SIGN_IN_SETTINGS,
        ...CASE_SETTINGS,
      },
      async build(context) {
        const { settings, link } = context;
        const snapshots = await watchSnapshots(context);
        const replies = new StreamsClient(link, context.partitions);
        await replies.connect();
        context.onStop(() => replies.close());
        // Connections are let go now and then, so that a new replica behind the URL gets its share.
        const { origin } = new URL(settings.COUNTERFOIL_DISPATCH_URL);
        const dispatch = new Pool(origin, { ...KEEP_ALIVE, maxRequestsPerClient: 1000 });
        context.onStop(() => dispatch.destroy());
        const cancellations = new RedisCancellations(link, context.partitions);
        context.onStop(() => cancellations.close());
        showDepths(context);
        const deps: EdgeDeps = {
          ...inquiryDeps(context),
          ...listeningDeps(context),
          ...signInDeps(context),
          keys: new KeyResolver(
            new RedisKeyCache(link),
            controlLookup(settings.COUNTERFOIL_CONTROL_URL, settings.COUNTERFOIL_SERVICE_SECRET),
          ),
          snapshots,
          ringOf: ringsOf(link),
          reservationsOf: reservationsOf(link),
          dispatch: senderTo(origin, dispatch),
          replies,
          cancellations,
          tracer: context.tracer,
          shedder: shedderFor(context),
          backlogAgeMs: watchBacklog(context),
          bounds: {
            timeoutMs: settings.COUNTERFOIL_CALL_TIMEOUT_MS,
            backlogBytesMax: settings.COUNTERFOIL_BACKLOG_BYTES_MAX,
            backlogAgeMsMax: settings.COUNTERFOIL_BACKLOG_AGE_MS_MAX,
          },
          checkOrigin: originCheck({
            listensOn: settings.COUNTERFOIL_HOST,
            hosts: settings.COUNTERFOIL_ALLOWED_HOSTS,
            origins: settings.COUNTERFOIL_ALLOWED_ORIGINS,
          }),
        };
        const { observe, countShed } = accessLog(context);
        return {
          controllers: [
            McpController,
            RestController,
            RouteController,
            InquiriesController,
            SignInController,
            SlackController,
            WebhooksController,
          ],
          deps,
          checks: { snapshots: () => snapshots.ready },
          observe,
          answerEarly: shedAgain(deps.shedder, countShed),
          idsOf: idsOfVisit,
          rewriteUrl: withoutWorkspace,
          hooks(fastify) {
            guardInbound(fastify, deps, new Throttle(settings.COUNTERFOIL_WEBHOOKS_PER_SECOND), [
              VENDOR_WEBHOOKS,
              SLACK_CALLBACKS,
            ]);
            guardRoutes(fastify, deps);
            addModelRoutes(fastify, deps, context.log);
            addCaseRoutes(fastify, context);
            announceAddress(fastify, context);
          },
          onDrain() {
            deps.waits.drain();
            deps.seats.drain();
          },
          cutShort: () => replies.stopWaiting(),
        };
      },
    },
    env,
  );
}
