import { Decrypter, identityToRecipient } from 'age-encryption';
import type { z } from 'zod';
import { ageKey } from '../age.js';
import type { SecretAddress, WrappingKey } from '../keys.js';
import { KmsKey } from '../kms.js';
import { kmsFaultOf, listOf, VaultSettings } from '../settings.js';

/** A whole vault key, as dispatch holds it. */
export interface UnwrappingKey extends WrappingKey {
  unwrap(wrapped: Uint8Array, address: SecretAddress): Promise<Uint8Array>;
}

export async function ageIdentity(identity: string): Promise<UnwrappingKey> {
  const decrypter = new Decrypter();
  decrypter.addIdentity(identity);
  return { ...ageKey(await identityToRecipient(identity)), unwrap: (wrapped) => decrypter.decrypt(wrapped) };
}

class UnwrappingKmsKey extends KmsKey implements UnwrappingKey {
  unwrap(wrapped: Uint8Array, address: SecretAddress): Promise<Uint8Array> {
    return this.ask(address, async (kms, common, options) => {
      return (await kms.decrypt({ ...common, CiphertextBlob: wrapped }, options)).Plaintext;
    });
  }
}

export const UnwrappingSettings = VaultSettings.extend({
  COUNTERFOIL_VAULT_IDENTITY: listOf(
    /^AGE-SECRET-KEY-1[0-9A-Z]{58}$/,
    'must be an age identity, AGE-SECRET-KEY-1…',
  ),
});

/** Every key that dispatch is given, of either provider, or the setting that is at fault. */
export async function unwrappingKeysOf(
  settings: z.infer<typeof UnwrappingSettings>,
): Promise<UnwrappingKey[] | { fault: string }> {
  const fault = kmsFaultOf(settings);
  if (fault) return { fault };
  const identities = settings.COUNTERFOIL_VAULT_IDENTITY;
  const kmsKeys = settings.COUNTERFOIL_VAULT_KMS_KEY.map((id) => new UnwrappingKmsKey(id, settings));
  if (identities.length + kmsKeys.length === 0) return { fault: 'COUNTERFOIL_VAULT_IDENTITY is not set' };
  try {
    return [...(await Promise.all(identities.map(ageIdentity))), ...kmsKeys];
  } catch {
    // The library's message quotes the identity.
    return { fault: 'COUNTERFOIL_VAULT_IDENTITY is mistyped: its checksum is wrong' };
  }
}
