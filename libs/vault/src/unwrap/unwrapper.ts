import assert from 'node:assert/strict';
import { createDecipheriv } from 'node:crypto';
import { Decrypter } from 'age-encryption';
import { LRUCache } from 'lru-cache';
import { bindingOf, CIPHER, last4Of, SealedSecret, type SecretAddress, TAG_BYTES } from '../format.js';
import { Plaintext } from './plaintext.js';

const DATA_KEY_KEPT_MS = 60_000;

export class UnwrapError extends Error {}

export class Unwrapper {
  readonly #dataKeys: LRUCache<string, Uint8Array>;

  constructor(identity: string) {
    const decrypter = new Decrypter();
    decrypter.addIdentity(identity);
    // age takes a millisecond, so data keys are kept briefly. Plaintext never is.
    this.#dataKeys = new LRUCache({
      max: 1000,
      ttl: DATA_KEY_KEPT_MS,
      ttlAutopurge: true,
      fetchMethod: (wrappedKey) => decrypter.decrypt(Buffer.from(wrappedKey, 'base64')),
    });
  }

  async unwrap(address: SecretAddress, record: string): Promise<Plaintext> {
    try {
      const sealed = SealedSecret.parse(JSON.parse(record));
      const dataKey = await this.#dataKeys.forceFetch(sealed.wrappedKey);
      const decipher = createDecipheriv(CIPHER, dataKey, Buffer.from(sealed.iv, 'base64'), {
        authTagLength: TAG_BYTES,
      });
      decipher.setAAD(bindingOf(address)).setAuthTag(Buffer.from(sealed.tag, 'base64'));
      const secret = Buffer.concat([
        decipher.update(sealed.ciphertext, 'base64'),
        decipher.final(),
      ]).toString();
      assert(last4Of(secret) === sealed.last4);
      return new Plaintext(secret);
    } catch {
      throw new UnwrapError(
        `secret ${address.name} was sealed for another vault key, workspace or name, or is damaged`,
      );
    }
  }
}
