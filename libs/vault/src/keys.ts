export interface SecretAddress {
  workspace: string;
  name: string;
}

export const KEY_PROVIDERS = ['age', 'aws_kms'] as const;
export type KeyProvider = (typeof KEY_PROVIDERS)[number];

/** The half of a vault key that seals. */
export interface WrappingKey {
  provider: KeyProvider;
  /** Public: an age recipient, or the name of a KMS key. */
  id: string;
  wrap(dataKey: Uint8Array, address: SecretAddress): Promise<Uint8Array>;
}

/** A vault key refuses, and will until an operator acts. The message completes "the vault key …". */
export class KeyRefused extends Error {}
