import { createCipheriv, randomBytes } from 'node:crypto';
import { bindingOf, CIPHER, last4Of, type SealedSecret } from './format.js';
import type { SecretAddress, WrappingKey } from './keys.js';

/** Seals a text under a data key that is already wrapped, so it cannot fail. */
export type Envelope = (secret: string) => SealedSecret;

/** Made before a token is fetched, so that an outage of KMS cannot lose the token. */
export async function envelopeFor(key: WrappingKey, address: SecretAddress): Promise<Envelope> {
  const dataKey = randomBytes(32);
  const wrappedKey = Buffer.from(await key.wrap(dataKey, address)).toString('base64');
  return (secret) => {
    const iv = randomBytes(12);
    const cipher = createCipheriv(CIPHER, dataKey, iv).setAAD(bindingOf(address));
    const ciphertext = Buffer.concat([cipher.update(secret, 'utf8'), cipher.final()]);
    return {
      format: 1,
      provider: key.provider,
      wrappedKey,
      iv: iv.toString('base64'),
      ciphertext: ciphertext.toString('base64'),
      tag: cipher.getAuthTag().toString('base64'),
      last4: last4Of(secret),
      keyId: key.id,
    };
  };
}

export async function sealSecret(
  key: WrappingKey,
  address: SecretAddress,
  secret: string,
): Promise<SealedSecret> {
  return (await envelopeFor(key, address))(secret);
}
