import { LRUCache } from 'lru-cache';
import { request } from 'undici';
import { type KeyCache, KeyRecord, NotReady, Refusal } from '#libs/contracts';
import { signServiceToken } from './service-token.js';
import { hashKey, looksLikeKey } from './virtual-key.js';

// Half of the second within which a revocation must hold everywhere.
const REMEMBERED_MS = 500;
const LOOKUPS_AT_ONCE_MAX = 64;
const LOOKUP_TIMEOUT_MS = 2000;

/** Gives `undefined` only for a key that certainly does not exist. */
export type Lookup = (hash: string) => Promise<KeyRecord | undefined>;

/** Turns a bearer token into its key: from memory, then Redis, then control. */
export class KeyResolver {
  private readonly remembered = new LRUCache<string, Promise<KeyRecord | undefined>>({
    max: 20_000,
    ttl: REMEMBERED_MS,
  });
  private lookups = 0;

  constructor(
    private readonly cache: KeyCache,
    private readonly askControl: Lookup,
  ) {}

  async resolve(bearer: string | undefined): Promise<KeyRecord> {
    if (bearer === undefined)
      throw new Refusal('unauthorized', 'Send a virtual key as "Authorization: Bearer cf_…".');
    const record = looksLikeKey(bearer) ? await this.recall(hashKey(bearer)) : undefined;
    if (!record || record.revoked) throw new Refusal('unauthorized', 'This key is unknown or revoked.');
    return record;
  }

  private recall(hash: string): Promise<KeyRecord | undefined> {
    let finding = this.remembered.get(hash);
    if (!finding) {
      this.remembered.set(hash, (finding = this.find(hash)));
      finding.catch(() => this.remembered.delete(hash));
    }
    return finding;
  }

  private async find(hash: string): Promise<KeyRecord | undefined> {
    const cached = await this.cache.find(hash);
    if (cached) return cached;
    if (this.lookups >= LOOKUPS_AT_ONCE_MAX) throw new NotReady('too many unknown keys are being looked up');
    this.lookups++;
    try {
      const record = await this.askControl(hash);
      if (!record) return undefined;
      await this.cache.put(hash, record);
      // It may have been revoked while control's answer was on its way.
      return (await this.cache.find(hash)) ?? record;
    } finally {
      this.lookups--;
    }
  }
}

export function controlLookup(controlUrl: string, serviceSecret: string): Lookup {
  return async (hash) => {
    try {
      const token = await signServiceToken(serviceSecret, { from: 'edge', to: 'control' });
      const { statusCode, body } = await request(new URL(`/internal/v1/keys/${hash}`, controlUrl), {
        headers: { authorization: `Bearer ${token}` },
        signal: AbortSignal.timeout(LOOKUP_TIMEOUT_MS),
      });
      const answer = (await body.json()) as { key?: unknown };
      // A 404 could come from anything on the way, so "no such key" is a 200 with null.
      if (statusCode !== 200) throw new Error(`control answered ${statusCode}`);
      return KeyRecord.nullable().parse(answer.key) ?? undefined;
    } catch (error) {
      throw new NotReady('this key cannot be checked now', error);
    }
  };
}
