import type { Home, SealedSecrets } from '#libs/contracts';
import type { RedisLink } from '#libs/redis';
import { names } from './names.js';

/** Read on every call, so that a new or deleted secret holds from the next one. */
export class RedisSealedSecrets implements SealedSecrets {
  constructor(private readonly link: RedisLink) {}

  async find(home: Home, name: string): Promise<string | undefined> {
    const sealed = await this.link.run((redis) =>
      redis.hget(names.secret(this.link.keys, home, name), 'sealed'),
    );
    return sealed || undefined;
  }
}
