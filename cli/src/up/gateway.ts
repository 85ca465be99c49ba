import { rm } from 'node:fs/promises';
import { resolve } from 'node:path';
import { type Applied, expectCompile } from '#libs/admin';
import type { Environment, ServiceName } from '#libs/runtime';
import type { Sources } from '#libs/workspace';
import { AdminClient } from '../admin-client.js';
import { describeApplied } from '../apply.js';
import { runningFile } from '../data-folder.js';
import { readFolder } from '../folder.js';
import { note } from '../output.js';
import { loadServices } from '../services.js';
import { Applier } from './applier.js';
import { claimDataFolder } from './claim.js';
import { FirstLocks } from './first-locks.js';
import { Fleet } from './fleet.js';
import { namedIn } from './named.js';
import { checkDatabase, checkPorts, checkRedis } from './preflight.js';
import { startPrivateRedis } from './private-redis.js';
import { loadSettings, type Settings } from './settings.js';
import type { Undo } from './undo.js';
import { FolderWatcher } from './watch.js';

export interface GatewayPlan {
  folder: string;
  data: string;
  port: number;
  adminPort: number;
  split: boolean;
  /** Settings, and the values of the workspace's secrets. */
  env: Environment;
}

export interface LocalGateway {
  url: string;
  data: string;
  admin: AdminClient;
  applied: Applied;
  pids: Partial<Record<ServiceName, number>>;
}

/** Starts a whole gateway on loopback, and resolves once a call would work. `undo` stops it. */
export async function startGateway(
  plan: GatewayPlan,
  undo: Undo,
  stopping: AbortSignal,
): Promise<LocalGateway> {
  const { folder, data } = plan;
  let sources = await readFolder(folder);
  if (!plan.split) expectCompile();
  // SQLite and Redis make their own files.
  process.umask(0o077);
  undo.add(await claimDataFolder(data));
  await checkPorts(plan);
  const firstLocks = new FirstLocks(plan, stopping);
  sources = await firstLocks.atStart(sources);
  const settings = await prepareStores(plan, sources, undo);
  stopping.throwIfAborted();

  const fleet = new Fleet(settings, plan.split);
  undo.add(() => fleet.stop());
  const admin = new AdminClient(
    await fleet.start('control', plan.adminPort, {
      COUNTERFOIL_CASE_MODULES: settings.COUNTERFOIL_CASE_MODULES ?? resolve(folder, 'modules'),
    }),
    settings.COUNTERFOIL_ADMIN_TOKEN,
  );
  const applier = new Applier(admin, plan.env);
  // The apply compiles on another thread, and leaves this one free.
  if (!plan.split) loadServices();
  // Before the others start, so that none of them begins on the last run's snapshot.
  let applied = await applier.apply(sources);
  stopping.throwIfAborted();
  const url = await startCallPath(fleet, plan.port, {
    COUNTERFOIL_CONSOLE_URL: settings.COUNTERFOIL_CONSOLE_URL ?? admin.url,
    COUNTERFOIL_CONTROL_URL: admin.url,
    COUNTERFOIL_DEFAULT_WORKSPACE: settings.COUNTERFOIL_DEFAULT_WORKSPACE ?? applied.workspace,
  });
  await fleet.untilReady(stopping);
  const locked = await firstLocks.atStart(sources, admin.within(applied.workspace));
  if (locked !== sources) applied = await applier.apply((sources = locked));

  const announce = ({ workspace }: Applied): Promise<void> =>
    runningFile.write(data, { pid: process.pid, adminUrl: admin.url, adminToken: admin.token, workspace });
  undo.add(() => rm(runningFile.pathIn(data), { force: true }));
  await announce(applied);
  const watcher = new FolderWatcher(folder, sources, async (changed) => {
    applied = await applier.apply((sources = changed));
    await announce(applied);
    note(describeApplied(applied));
  });
  undo.add(() => watcher.close());
  await watcher.start();
  const locking = firstLocks.keepTrying(() => ({ sources, workspace: admin.within(applied.workspace) }));
  undo.add(() => locking.stop());
  fleet.spreadWhenBusy();
  return { url, data, admin, applied, pids: fleet.pids };
}

/** Gives the services' settings, with a Redis and a database that answer. */
async function prepareStores({ data, env }: GatewayPlan, sources: Sources, undo: Undo): Promise<Settings> {
  const secrets = namedIn(sources, 'secret');
  const settings = await loadSettings(
    data,
    Object.fromEntries(Object.entries(env).filter(([name]) => !secrets.includes(name))),
  );
  if (settings.REDIS_URL) await checkRedis(settings);
  else settings.REDIS_URL = await startPrivateRedis(data, undo);
  await checkDatabase(settings.DATABASE_URL);
  return settings;
}

/** Gives edge's URL. `known` is what the services can be told only once control runs. */
async function startCallPath(fleet: Fleet, port: number, known: Environment): Promise<string> {
  const edge = fleet
    .start('dispatch')
    .then((url) => fleet.start('edge', port, { ...known, COUNTERFOIL_DISPATCH_URL: url }));
  const others = (['policy', 'receipts', 'meter'] as const).map((name) => fleet.start(name, 0, known));
  // One that is still starting when another fails could not be stopped.
  await Promise.allSettled([edge, ...others]);
  await Promise.all(others);
  return edge;
}
