import { createCipheriv, randomBytes } from 'node:crypto';
import { Encrypter, generateX25519Identity, identityToRecipient } from 'age-encryption';
import { bindingOf, CIPHER, last4Of, type SealedSecret, type SecretAddress } from './format.js';

/** The identity unwraps, and goes to dispatch alone. The recipient only seals. */
export async function generateVaultKeys(): Promise<{ identity: string; recipient: string }> {
  const identity = await generateX25519Identity();
  return { identity, recipient: await identityToRecipient(identity) };
}

export async function sealSecret(
  recipient: string,
  address: SecretAddress,
  secret: string,
): Promise<SealedSecret> {
  const dataKey = randomBytes(32);
  const iv = randomBytes(12);
  const cipher = createCipheriv(CIPHER, dataKey, iv).setAAD(bindingOf(address));
  const ciphertext = Buffer.concat([cipher.update(secret, 'utf8'), cipher.final()]);
  const wrapper = new Encrypter();
  wrapper.addRecipient(recipient);
  return {
    format: 1,
    provider: 'age',
    wrappedKey: Buffer.from(await wrapper.encrypt(dataKey)).toString('base64'),
    iv: iv.toString('base64'),
    ciphertext: ciphertext.toString('base64'),
    tag: cipher.getAuthTag().toString('base64'),
    last4: last4Of(secret),
  };
}
