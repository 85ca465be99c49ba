import { Encrypter, generateX25519Identity, identityToRecipient } from 'age-encryption';
import type { WrappingKey } from './keys.js';

/** The identity unwraps, and goes to dispatch alone. The recipient only seals. */
export async function generateVaultKeys(): Promise<{ identity: string; recipient: string }> {
  const identity = await generateX25519Identity();
  return { identity, recipient: await identityToRecipient(identity) };
}

/** Throws if the recipient's checksum is wrong. */
export function ageKey(recipient: string): WrappingKey {
  const encrypter = new Encrypter();
  encrypter.addRecipient(recipient);
  return { provider: 'age', id: recipient, wrap: (dataKey) => encrypter.encrypt(dataKey) };
}
