import type { Home, SealedSecrets } from '#libs/contracts';
import { type RedisLink, Script } from '#libs/redis';
import { names } from './names.js';

const FIND = new Script('finishes', `return redis.call('HGET', KEYS[1], 'sealed')`);

/** Read on every call, so that a new or deleted secret holds from the next one. */
export class RedisSealedSecrets implements SealedSecrets {
  constructor(private readonly link: RedisLink) {}

  async find(home: Home, name: string): Promise<string | undefined> {
    const key = names.secret(this.link.keys, home, name);
    const sealed = await this.link.evalBatched<string | null>(home.partition, FIND, [key], []);
    return sealed || undefined;
  }
}
