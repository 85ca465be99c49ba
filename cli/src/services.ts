import type { Environment, RunningService, ServiceName } from '#libs/runtime';
import { Failure } from './exit.js';

type Loader = () => Promise<{ start: (env: Environment) => Promise<RunningService> }>;

export const LOADERS = {
  edge: () => import('#services/edge'),
  policy: () => import('#services/policy'),
  dispatch: () => import('#services/dispatch'),
  receipts: () => import('#services/receipts'),
  meter: () => import('#services/meter'),
  control: () => import('#services/control'),
} satisfies Record<ServiceName, Loader>;

/** The order in which a call meets the services, and in which they stop. */
export const RING_ORDER = Object.keys(LOADERS) as ServiceName[];

/** Loads the code of every service ahead of its start, which is where a failure shows. */
export function loadServices(): void {
  for (const load of Object.values(LOADERS)) load().catch(() => undefined);
}

/** Starts a service in this process. */
export async function startHere(name: ServiceName, env: Environment): Promise<RunningService> {
  const [{ start }, { SettingsError }] = await Promise.all([LOADERS[name](), import('#libs/runtime')]);
  try {
    return await start(env);
  } catch (error) {
    if (error instanceof SettingsError) throw new Failure(error.message);
    const { syscall, message } = error as NodeJS.ErrnoException;
    throw syscall ? new Failure(`${name} cannot start: ${message}`) : error;
  }
}
