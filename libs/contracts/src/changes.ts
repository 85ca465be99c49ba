import { z } from 'zod';
import { CaseChange } from './case-changes.js';
import { GrantOwner } from './grants.js';
import { idSchema, Name, SecretName } from './ids.js';

/** A commit, tag or other name for the state of a workspace's files. */
export const Revision = z
  .string()
  .regex(/^\w[\w./:@+-]{0,127}$/, 'must be a commit or a tag: up to 128 letters, digits and "_./:@+-"');

/** Something done through control. Each becomes a ledger entry. */
export const Change = z.discriminatedUnion('action', [
  z.looseObject({
    action: z.literal('workspace_applied'),
    snapshotVersion: z.int(),
    digest: z.string(),
    revision: z.string().optional(),
  }),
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
  z.looseObject({
    action: z.literal('vault_rewrapped'),
    keyId: z.string(),
    secrets: z.int(),
    grants: z.int(),
  }),
  z.looseObject({
    action: z.enum(['disconnected', 'reconnected', 'account_deleted']),
    connection: Name,
    revocable: z.string(),
  }),
  z.looseObject({ action: z.literal('grant_created'), ...GrantOwner.shape }),
  z.looseObject({ action: z.literal('grant_deleted'), ...GrantOwner.shape }),
  z.looseObject({ action: z.literal('grant_lost'), ...GrantOwner.shape, cause: z.string() }),
  ...CaseChange.options,
]);
export type Change = z.infer<typeof Change>;
