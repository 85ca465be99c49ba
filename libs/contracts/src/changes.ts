import { z } from 'zod';
import { idSchema, Name, SecretName } from './ids.js';

/** Something an operator did through control. Each becomes a ledger entry. */
export const Change = z.discriminatedUnion('action', [
  z.looseObject({ action: z.literal('workspace_applied'), snapshotVersion: z.int(), digest: z.string() }),
  z.looseObject({
    action: z.literal('key_created'),
    keyId: idSchema('key'),
    agent: Name,
    expiresAt: z.iso.datetime().optional(),
  }),
  z.looseObject({ action: z.literal('key_revoked'), keyId: idSchema('key'), agent: Name }),
  z.looseObject({ action: z.literal('token_created'), tokenId: idSchema('tok'), person: Name }),
  z.looseObject({ action: z.literal('token_revoked'), tokenId: idSchema('tok'), person: Name }),
  z.looseObject({ action: z.literal('secret_set'), name: SecretName }),
  z.looseObject({ action: z.literal('secret_deleted'), name: SecretName }),
]);
export type Change = z.infer<typeof Change>;
