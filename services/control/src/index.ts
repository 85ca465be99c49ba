import { lastValueFrom } from 'rxjs';
import { Admin, Desk, Introspector, Logins, People, Relay, tablesOf, type VaultDeps } from '#libs/admin';
import { repeat, within } from '#libs/async';
import { AccessTokens, IssuerKeys } from '#libs/auth';
import { GrantMessage, type IntrospectionJob, messageOf } from '#libs/contracts';
import { JobQueues } from '#libs/jobs';
import {
  type Environment,
  type RunningService,
  type ServiceContext,
  setting,
  SettingsError,
  startService,
} from '#libs/runtime';
import { Database } from '#libs/sql';
import {
  Mirror,
  RedisApprovals,
  RedisBudgets,
  RedisGrants,
  RedisIntrospections,
  RedisKeyCache,
  ringsOf,
  Unreplicated,
} from '#libs/store';
import { type Address, StreamsClient, subscription } from '#libs/streams';
import { sealingKeyOf, SealingSettings } from '#libs/vault';
import { ApprovalsController } from './approvals.controller.js';
import { CaseRequestsController, type CaseRouteDeps, CasesController } from './cases.controller.js';
import { CASE_SETTINGS, caseworkFor, tendCases } from './cases.js';
import { serveConsole } from './console-files.js';
import { DisconnectController } from './disconnect.controller.js';
import { DocumentController } from './document.controller.js';
import { type ControlDeps, guardRoutes } from './gate.js';
import { InternalController } from './internal.controller.js';
import { IntrospectionController, type IntrospectionRouteDeps } from './introspection.controller.js';
import { LedgerController } from './ledger.controller.js';
import { InstallationController, type InstallationRouteDeps } from './installation.controller.js';
import { OverviewController, overviewDeps, type OverviewRouteDeps } from './overview.controller.js';
import { takePresses } from './presses.js';
import { ReceiptsController } from './receipts.controller.js';
import { timeRequests } from './request-metrics.js';
import { PeopleController } from './people.controller.js';
import { SessionController } from './session.controller.js';
import { SESSION_SETTINGS, type SessionDeps, sessionDeps } from './sessions.js';
import { SignInController } from './sign-in.controller.js';
import { SpendController } from './spend.controller.js';
import { GrantsController, VaultController, type VaultRouteDeps } from './vault.controller.js';
import { WorkspacesController } from './workspaces.controller.js';

const RELAY_EVERY_MS = 1000;
// A long restore goes on while its replica answers probes.
const FIRST_RELAY_MS_MAX = 10_000;

export function start(env: Environment): Promise<RunningService> {
  return startService(
    {
      name: 'control',
      defaultPort: 8081,
      // An apply carries whole OpenAPI documents.
      bodyLimit: 128 * 2 ** 20,
      settings: {
        DATABASE_URL: setting.databaseUrl,
        COUNTERFOIL_ADMIN_TOKEN: setting.tokens,
        COUNTERFOIL_SERVICE_SECRET: setting.token,
        ...SealingSettings.shape,
        ...CASE_SETTINGS,
        ...SESSION_SETTINGS,
      },
      async build(context) {
        const { settings, link, partitions, onStop } = context;
        const vaultKey = sealingKeyOf(settings);
        if ('fault' in vaultKey) throw new SettingsError(`control cannot start:\n  ${vaultKey.fault}`);
        const database = Database.open(settings.DATABASE_URL, context.log);
        onStop(() => database.close());
        const tables = tablesOf(database);
        const stranded = (await tables.workspaces.all().catch(() => [])).find(
          ({ partition }) => partition >= partitions.length,
        );
        if (stranded) {
          throw new SettingsError(
            `control cannot start:\n  COUNTERFOIL_PARTITIONS must be over ${stranded.partition}, the partition of ${stranded.workspace}`,
          );
        }
        const keyCache = new RedisKeyCache(link);
        const budgets = new RedisBudgets(link);
        const grants = new RedisGrants(link);
        const casework = caseworkFor({ database, vaultKey, catchUp: () => relay.catchUp() }, context);
        const relay: Relay = new Relay({
          cases: casework.mirror,
          grants,
          budgets,
          tables,
          keyCache,
          partitions,
          log: context.log,
          mirror: new Mirror(link),
          approvals: new RedisApprovals(link),
          ringOf: ringsOf(link),
        });
        const client = new StreamsClient(link, partitions);
        onStop(() => client.close());
        const issuerKeys = new IssuerKeys(context.log);
        onStop(() => issuerKeys.close());
        const accessTokens = new AccessTokens(issuerKeys);
        const people = new People({ tables, relay, accessTokens });
        const signingIn = sessionDeps({ database, tables, people, accessTokens, issuerKeys }, context);
        const admin = new Admin({
          tables,
          relay,
          people,
          keyCache,
          vaultKey,
          partitionCount: partitions.length,
        });
        const vault: VaultDeps = {
          tables,
          relay,
          grants,
          vaultKey,
          askDispatch: (partition, message) =>
            lastValueFrom(client.send({ stream: 'vault', partition } satisfies Address, message)),
        };
        const logins = new Logins({ ...vault, admin });
        const jobs = new JobQueues<IntrospectionJob>(link, 'introspections');
        onStop(() => jobs.close());
        const introspector = new Introspector({
          admin,
          tables,
          jobs,
          introspections: new RedisIntrospections(link),
        });
        const desk = new Desk({
          tables,
          relay,
          people,
          tracer: context.tracer,
          async argumentsOf({ workspace, partition }, receiptId) {
            const query = { v: 1, kind: 'arguments', workspace, receiptId } as const;
            return (await client.ask<{ arguments: string }>(partition, query))?.arguments;
          },
        });
        tendCases(casework, context);
        takePresses({ admin, people, desk }, context);
        return {
          controllers: [
            WorkspacesController,
            ReceiptsController,
            LedgerController,
            SpendController,
            InternalController,
            ApprovalsController,
            PeopleController,
            SignInController,
            SessionController,
            DocumentController,
            VaultController,
            IntrospectionController,
            DisconnectController,
            GrantsController,
            OverviewController,
            InstallationController,
            CasesController,
            CaseRequestsController,
          ],
          deps: {
            ...overviewDeps(database, link),
            ...signingIn,
            admin,
            casework,
            logins,
            introspector,
            vault,
            people,
            desk,
            tables,
            client,
            budgets,
            link,
            partitions,
            log: context.log,
          } satisfies ControlDeps &
            OverviewRouteDeps &
            InstallationRouteDeps &
            IntrospectionRouteDeps &
            CaseRouteDeps &
            SessionDeps &
            VaultRouteDeps,
          subscriptions: [
            subscription({ stream: 'grants', schema: GrantMessage, concurrency: 16, neverGiveUp: true }),
          ],
          checks: { relay: await keepRelaying(relay, context) },
          observe: timeRequests(context),
          hooks(fastify) {
            guardRoutes(
              fastify,
              {
                adminTokens: settings.COUNTERFOIL_ADMIN_TOKEN,
                serviceSecret: settings.COUNTERFOIL_SERVICE_SECRET,
              },
              { people, ...signingIn },
            );
            serveConsole(fastify);
          },
        };
      },
    },
    env,
  );
}

/** Gives a check of whether the last run reached Redis. */
async function keepRelaying(relay: Relay, { log, onStop }: ServiceContext): Promise<() => boolean> {
  let fault: string | undefined;
  let isUnreplicated = false;
  const run = (): Promise<unknown> => relay.catchUp().then(() => (fault = undefined));
  const onError = (error: unknown): void => {
    // No cause to leave the balancer: nobody could then revoke a key.
    isUnreplicated = error instanceof Unreplicated;
    if (fault !== messageOf(error))
      log.error({ cause: (fault = messageOf(error)) }, 'Redis cannot be brought up to date');
  };
  await within(FIRST_RELAY_MS_MAX, run().catch(onError));
  const relaying = repeat(RELAY_EVERY_MS, run, onError);
  onStop(() => relaying.stop());
  return () => fault === undefined || isUnreplicated;
}
