import { once } from 'node:events';
import { createServer } from 'node:net';
import { within } from '#libs/async';
import { messageOf } from '#libs/contracts';
import { readRedisAccess, type RedisAccess, RedisLink } from '#libs/redis';
import { type Environment, setting } from '#libs/runtime';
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
export async function redisInfo(access: RedisAccess): Promise<string> {
  const link = await RedisLink.open(access, REDIS_TIMEOUT_MS);
  try {
    const info = await within(
      REDIS_TIMEOUT_MS,
      link.run((redis) => redis.info('server')),
    );
    if (!info) throw new Error('it does not answer');
    return info;
  } finally {
    link.close();
  }
}

export async function checkRedis(settings: Environment): Promise<void> {
  let access: RedisAccess;
  try {
    access = readRedisAccess(settings);
  } catch (error) {
    throw new Failure(messageOf(error));
  }
  const info = await redisInfo(access).catch((error: unknown) => {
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
