import assert from 'node:assert/strict';
import { createDecipheriv } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { bindingOf, CIPHER, last4Of, SealedSecret, TAG_BYTES } from '../format.js';
import { KeyRefused, type SecretAddress } from '../keys.js';
import { KeyOutage } from '../kms.js';
import { type Envelope, envelopeFor } from '../seal.js';
import type { UnwrappingKey } from './keys.js';
import { Plaintext } from './plaintext.js';

const DATA_KEY_KEPT_MS = 60_000;

export class UnwrapError extends Error {}

/** Opens and reseals records with the vault keys that dispatch holds. An outage of KMS throws `KeyOutage`. */
export class Unwrapper {
  readonly #keys: UnwrappingKey[];
  // age takes a millisecond and KMS a round trip, so data keys are kept briefly. Plaintext never is.
  readonly #dataKeys = new LRUCache<string, Uint8Array, () => Promise<Uint8Array>>({
    max: 1000,
    ttl: DATA_KEY_KEPT_MS,
    ttlAutopurge: true,
    // An eviction must not fail the calls that wait for the key.
    ignoreFetchAbort: true,
    fetchMethod: (_key, _stale, { context: fetch }) => fetch(),
  });

  constructor(keys: UnwrappingKey[]) {
    this.#keys = keys;
  }

  async unwrap(address: SecretAddress, record: string): Promise<Plaintext> {
    try {
      const sealed = SealedSecret.parse(JSON.parse(record));
      const binding = bindingOf(address);
      const dataKey = await this.#dataKeys.forceFetch(binding.toString() + sealed.wrappedKey, {
        context: () => this.#dataKeyOf(sealed, address),
      });
      const decipher = createDecipheriv(CIPHER, dataKey, Buffer.from(sealed.iv, 'base64'), {
        authTagLength: TAG_BYTES,
      });
      decipher.setAAD(binding).setAuthTag(Buffer.from(sealed.tag, 'base64'));
      const secret = Buffer.concat([
        decipher.update(sealed.ciphertext, 'base64'),
        decipher.final(),
      ]).toString();
      assert(last4Of(secret) === sealed.last4);
      return new Plaintext(secret);
    } catch (error) {
      throw faultOf(error, address);
    }
  }

  /**
   * Seals only for a key that dispatch holds. If it took any key that it was told, whoever can write to
   * Redis could have every secret sealed for a key of their own. With no `keyId` it takes the first.
   */
  async envelopeFor(keyId: string | undefined, address: SecretAddress): Promise<Envelope> {
    const key = this.#keys.find(({ id }) => keyId === undefined || id === keyId);
    if (!key) throw new UnwrapError('dispatch does not hold the vault key that control seals with');
    return envelopeFor(key, address).catch((error: unknown) => Promise.reject(faultOf(error, address)));
  }

  #dataKeyOf({ provider, keyId, wrappedKey }: SealedSecret, address: SecretAddress): Promise<Uint8Array> {
    const wrapped = Buffer.from(wrappedKey, 'base64');
    const key = this.#keys.find(({ id }) => id === keyId);
    if (key) return key.unwrap(wrapped, address);
    if (provider !== 'age') throw new KeyRefused('is not one that dispatch holds');
    // The earliest records do not name their key.
    const identities = this.#keys.filter((each) => each.provider === 'age');
    return Promise.any(identities.map((each) => each.unwrap(wrapped, address)));
  }
}

function faultOf(error: unknown, { name }: SecretAddress): Error {
  if (error instanceof KeyOutage) return error;
  return new UnwrapError(
    error instanceof KeyRefused
      ? `the vault key of secret ${name} ${error.message}`
      : `secret ${name} was sealed for another vault key, workspace or name, or is damaged`,
  );
}
