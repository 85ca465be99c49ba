import { LRUCache } from 'lru-cache';
import { isWorkerRecord, type KeyCache, type KeyRecord, NotReady, Refusal } from '#libs/contracts';
import { hashKey, looksLikeKey } from './virtual-key.js';
import { looksLikeWorkerToken } from './worker-token.js';

// Half of the second within which a revocation must hold everywhere.
const REMEMBERED_MS = 500;
const LOOKUPS_AT_ONCE_MAX = 64;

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
    private readonly now = Date.now,
  ) {}

  async resolve(bearer: string | undefined): Promise<KeyRecord> {
    if (bearer === undefined)
      throw new Refusal('unauthorized', 'Send a virtual key as "Authorization: Bearer cf_…".');
    if (looksLikeWorkerToken(bearer)) return this.resolveWorker(hashKey(bearer));
    const record = looksLikeKey(bearer) ? await this.recall(hashKey(bearer)) : undefined;
    if (!record || record.revoked) throw new Refusal('unauthorized', 'This key is unknown or revoked.');
    if (record.expiresAt !== undefined && record.expiresAt <= this.now()) {
      const advice = record.signedIn ? ' Run "counterfoil login" for another.' : '';
      throw new Refusal('unauthorized', `This key has expired.${advice}`);
    }
    return record;
  }

  // Never remembered, so that a renewal or the end of a binding holds at once on every replica.
  private async resolveWorker(hash: string): Promise<KeyRecord> {
    const record = await this.find(hash);
    if (!record || record.revoked || !isWorkerRecord(record))
      throw new Refusal('unauthorized', 'This worker token is unknown, or its binding has ended.');
    if (record.expiresAt <= this.now()) throw new Refusal('unauthorized', 'This worker token has expired.');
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
