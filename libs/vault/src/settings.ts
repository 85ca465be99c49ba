import { z } from 'zod';
import { ageKey } from './age.js';
import { KEY_PROVIDERS, type WrappingKey } from './keys.js';
import { AwsSettings, KmsKey, regionOf } from './kms.js';

/** Values with commas between. No message repeats one. */
export function listOf(item: RegExp, cause: string) {
  return z
    .string()
    .transform((text) => text.split(',').map((each) => each.trim()))
    .refine((items) => items.every((each) => item.test(each)), cause)
    .default([]);
}

/** What both control and dispatch read. */
export const VaultSettings = AwsSettings.extend({
  COUNTERFOIL_VAULT_PROVIDER: z
    .enum(KEY_PROVIDERS, `must be ${KEY_PROVIDERS.join(' or ')}; no other key provider is implemented`)
    .default('age'),
  COUNTERFOIL_VAULT_KMS_KEY: listOf(
    /^(arn:[\w-]+:kms:[\w-]+:\d+:(key|alias)\/[\w/-]+|alias\/[\w/-]+|[\w-]+)$/,
    'must be the ARN, id or alias of a KMS key',
  ),
});
type VaultSettings = z.infer<typeof VaultSettings>;

export const SealingSettings = VaultSettings.extend({
  COUNTERFOIL_VAULT_RECIPIENT: z
    .string()
    .regex(/^age1[0-9a-z]{58}$/, 'must be an age recipient, age1…')
    .optional(),
});

/** What is wrong with the KMS settings as a whole, if anything. */
export function kmsFaultOf(settings: VaultSettings): string | undefined {
  const ids = settings.COUNTERFOIL_VAULT_KMS_KEY;
  if (settings.COUNTERFOIL_VAULT_PROVIDER === 'aws_kms' && ids.length === 0)
    return 'COUNTERFOIL_VAULT_KMS_KEY is not set';
  return ids.every((id) => regionOf(id, settings))
    ? undefined
    : 'AWS_REGION is not set, and COUNTERFOIL_VAULT_KMS_KEY is not an ARN';
}

/** The key that control seals with, or the setting that is at fault. */
export function sealingKeyOf(settings: z.infer<typeof SealingSettings>): WrappingKey | { fault: string } {
  const fault = kmsFaultOf(settings);
  if (fault) return { fault };
  const [kmsKey] = settings.COUNTERFOIL_VAULT_KMS_KEY;
  if (settings.COUNTERFOIL_VAULT_PROVIDER === 'aws_kms' && kmsKey) return new KmsKey(kmsKey, settings);
  const recipient = settings.COUNTERFOIL_VAULT_RECIPIENT;
  if (!recipient) return { fault: 'COUNTERFOIL_VAULT_RECIPIENT is not set' };
  try {
    return ageKey(recipient);
  } catch {
    return { fault: 'COUNTERFOIL_VAULT_RECIPIENT is mistyped: its checksum is wrong' };
  }
}
