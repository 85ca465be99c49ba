import { z } from 'zod';
import { idSchema, Name } from './ids.js';
import { SignedIn } from './sign-in.js';
import { Work } from './work.js';

export const Env = z.enum(['prod', 'test']);
export type Env = z.infer<typeof Env>;

/** What is known of a virtual key, found by the key's SHA-256. Stored in Redis. An access token stands for one too. */
export const KeyRecord = z.looseObject({
  format: z.literal(1),
  id: idSchema('key'),
  workspace: Name,
  partition: z.int().nonnegative(),
  agent: Name,
  env: Env,
  revoked: z.boolean(),
  expiresAt: z.int().optional(),
  signedIn: SignedIn.optional(),
  /** For an access token: those of its groups that have a template. */
  groups: z.array(z.string()).optional(),
  work: Work.optional(),
});
export type KeyRecord = z.infer<typeof KeyRecord>;

/** The token of a case's worker. Its `agent` is the worker's own name. */
export type WorkerRecord = KeyRecord & { work: Work; expiresAt: number };

export function isWorkerRecord(record: KeyRecord): record is WorkerRecord {
  return record.work !== undefined && record.expiresAt !== undefined;
}

/** Edge asks control for a key for someone whose access token it has checked. */
export const KeyOrder = z.object({ workspace: Name, agent: Name, signedIn: SignedIn });
export type KeyOrder = z.infer<typeof KeyOrder>;

/** A new key, the one time that it is shown. */
export const IssuedKey = z.object({
  id: idSchema('key'),
  key: z.string(),
  agent: Name,
  expiresAt: z.iso.datetime().optional(),
});
export type IssuedKey = z.infer<typeof IssuedKey>;

/** A workspace, and the partition whose streams and keys serve it. */
export interface Home {
  workspace: string;
  partition: number;
}
