import { z } from 'zod';
import { KEY_PROVIDERS, type SecretAddress } from './keys.js';

export const SECRET_LENGTH_MAX = 16 * 1024;
export const CIPHER = 'aes-256-gcm';
export const TAG_BYTES = 16;

/** A secret at rest, as JSON. Bytes are base64. */
export const SealedSecret = z.object({
  format: z.literal(1),
  provider: z.enum(KEY_PROVIDERS),
  /** The secret's own data key, wrapped by the vault key. */
  wrappedKey: z.string(),
  iv: z.string(),
  ciphertext: z.string(),
  tag: z.string(),
  last4: z.string(),
  /** The vault key. The earliest records lack it. */
  keyId: z.string().optional(),
});
export type SealedSecret = z.infer<typeof SealedSecret>;

export function keyIdOf(record: string): string | undefined {
  try {
    return SealedSecret.parse(JSON.parse(record)).keyId;
  } catch {
    return undefined;
  }
}

/** Authenticated with the ciphertext, so a record copied to another workspace or name does not open. */
export function bindingOf({ workspace, name }: SecretAddress): Buffer {
  return Buffer.from(JSON.stringify(['counterfoil/secret/1', workspace, name]));
}

/** Empty for a short secret, of which four characters would give away too much. */
export function last4Of(secret: string): string {
  return secret.length < 12 ? '' : secret.slice(-4).toWellFormed();
}
