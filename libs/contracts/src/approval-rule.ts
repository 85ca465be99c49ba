import { z } from 'zod';

/** A `forbid` that an approval by `group` can lift. `digest` is the SHA-256 of its text, so an edit voids that. */
export const ApprovalRule = z.object({ policy: z.string(), digest: z.string(), group: z.string() });
export type ApprovalRule = z.infer<typeof ApprovalRule>;
