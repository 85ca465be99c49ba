import { z } from 'zod';
import { idSchema, Name } from './ids.js';

export const Env = z.enum(['prod', 'test']);
export type Env = z.infer<typeof Env>;

/** What is known of a virtual key, found by the key's SHA-256. Stored in Redis. */
export const KeyRecord = z.looseObject({
  format: z.literal(1),
  id: idSchema('key'),
  workspace: Name,
  partition: z.int().nonnegative(),
  agent: Name,
  env: Env,
  revoked: z.boolean(),
});
export type KeyRecord = z.infer<typeof KeyRecord>;

/** A workspace, and the partition whose streams and keys serve it. */
export interface Home {
  workspace: string;
  partition: number;
}
