import { once } from 'node:events';
import { createServer } from 'node:net';
import { within } from '#libs/async';
import { RedisLink } from '#libs/redis';
import { setting } from '#libs/runtime';
import { Database } from '#libs/sql';
import { causeOf } from '../admin-client.js';
import { codeOf, Failure } from '../exit.js';
import { REDIS_MAJOR_MIN } from './redis-program.js';

// A service waits out an outage. `up` checks first, so that a mistake is named at once.

const REDIS_TIMEOUT_MS = 4000;

/** Why `port` cannot be listened on, if it cannot. */
export async function portFault(port: number): Promise<string | undefined> {
  const server = createServer().listen(port, '127.0.0.1');
  try {
    await once(server, 'listening');
  } catch (error) {
    return codeOf(error) === 'EADDRINUSE' ? 'is in use' : `cannot be used (${causeOf(error)})`;
  }
  await once(server.close(), 'close');
  return undefined;
}

export async function checkPorts({ port, adminPort }: { port: number; adminPort: number }): Promise<void> {
  if (port !== 0 && port === adminPort) throw new Failure(`--port and --admin-port cannot both be ${port}.`);
  for (const [flag, each] of Object.entries({ '--port': port, '--admin-port': adminPort })) {
    const fault = await portFault(each);
    if (fault) throw new Failure(`Port ${each} ${fault}. Give another with ${flag}, or 0 for any free one.`);
  }
}

/** What Redis says of itself, once it is ready for commands. It is asked once, on a connection of its own. */
export async function redisInfo(url: string): Promise<string> {
  const ignore = (): void => undefined;
  let cause: string | undefined;
  // A command learns only that there is no connection. The log is told why.
  const warn = (fields: { cause?: string }): void => void (cause ??= fields.cause);
  const link = new RedisLink({ url, prefix: '', log: { debug: ignore, info: ignore, warn, error: ignore } });
  const giveUpAt = performance.now() + REDIS_TIMEOUT_MS;
  try {
    while (!link.connected && cause === undefined && performance.now() < giveUpAt) await link.settled();
    const asking = link.connected && link.run((redis) => redis.info('server'));
    const info = asking && (await within(REDIS_TIMEOUT_MS, asking));
    if (!info) throw new Error(cause || 'it does not answer');
    return info;
  } finally {
    link.close();
  }
}

export async function checkRedis(url: string): Promise<void> {
  if (!/^(rediss?:\/\/|\/)/.test(url))
    throw new Failure('REDIS_URL must be redis://…, rediss://… or the path of a socket.');
  const info = await redisInfo(url).catch((error: unknown) => {
    throw new Failure(`Cannot use the Redis at REDIS_URL: ${causeOf(error)}`);
  });
  const version = /^redis_version:(\S+)/m.exec(info)?.[1] ?? '';
  if (parseInt(version) < REDIS_MAJOR_MIN)
    throw new Failure(
      `The Redis at REDIS_URL is version ${version}. It must be ${REDIS_MAJOR_MIN} or later.`,
    );
}

/** Also migrates it, before the services come to it all at once. */
export async function checkDatabase(url: string): Promise<void> {
  const [fault] = setting.databaseUrl.safeParse(url).error?.issues ?? [];
  if (fault) throw new Failure(`DATABASE_URL ${fault.message}.`);
  const database = Database.open(url);
  try {
    await database.installation();
  } catch (error) {
    // A PostgreSQL URL may hold a password.
    const where = url.startsWith('sqlite:') ? url : 'DATABASE_URL';
    throw new Failure(`Cannot use the database at ${where}: ${causeOf((error as Error).cause ?? error)}`);
  } finally {
    await database.close();
  }
}
