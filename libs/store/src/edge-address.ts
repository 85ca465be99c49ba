import type { RedisLink } from '#libs/redis';

export const EDGE_ADDRESS_KEPT_MS = 60_000;

/** Where agents reach the gateway. Edge knows it, and control shows it with a new key. */
export class RedisEdgeAddress {
  private readonly key: string;

  constructor(private readonly link: RedisLink) {
    this.key = link.keys.partition(0, 'edge-address');
  }

  async announce(url: string): Promise<void> {
    await this.link.run((redis) => redis.set(this.key, url, 'PX', EDGE_ADDRESS_KEPT_MS));
  }

  async read(): Promise<string | undefined> {
    return (await this.link.run((redis) => redis.get(this.key))) ?? undefined;
  }
}
