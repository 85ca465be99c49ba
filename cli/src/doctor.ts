import { type DoctorCheck, messageOf } from '#libs/contracts';
import { check, ofRedis } from '#libs/doctor';
import { inspectRedis, readRedisAccess, RedisLink } from '#libs/redis';
import type { Environment } from '#libs/runtime';
import { AdminRefusal } from './admin-client.js';
import { Failure } from './exit.js';
import { findGateway, NoGateway } from './locate.js';
import type { Target } from './target-options.js';
import { findRedisProgram } from './up/redis-program.js';

/** Control does the looking, since it can reach both stores. Without it, this machine's Redis is looked at. */
export async function diagnose(target: Target, env: Environment): Promise<DoctorCheck[]> {
  let admin;
  try {
    ({ admin } = await findGateway(target));
  } catch (error) {
    if (!(error instanceof NoGateway)) throw error;
    return [check('warn', 'gateway', error.message), ...(await ofOwnRedis(env))];
  }
  try {
    const { checks } = await admin.at('doctor').get<{ checks?: DoctorCheck[] }>([]);
    if (!checks) throw new Failure(`${admin.url} answered, but not as Counterfoil's admin API does.`);
    return checks;
  } catch (error) {
    if (error instanceof AdminRefusal || !(error instanceof Failure)) throw error;
    return [check('fail', 'control', error.message), ...(env.REDIS_URL ? await ofOwnRedis(env) : [])];
  }
}

async function ofOwnRedis(env: Environment): Promise<DoctorCheck[]> {
  try {
    if (!env.REDIS_URL) return [check('ok', 'redis', `"counterfoil up" can run ${findRedisProgram()}.`)];
    const link = await RedisLink.open(readRedisAccess(env));
    return ofRedis(await inspectRedis(link).finally(() => link.close()));
  } catch (error) {
    return [check('fail', 'redis', messageOf(error))];
  }
}
