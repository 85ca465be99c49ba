import { z } from 'zod';
import { LOCKED_TOOLS_MAX } from '#libs/lock';
import { FormatVersion, section } from './parts.js';

const Members = z.record(z.string(), z.unknown());

export const LockEntry = section({
  name: z.string().describe('As the third party lists it.'),
  treat_as: z
    .enum(['read', 'write', 'destructive'])
    .default('destructive')
    .describe('A read is safe to send twice. A destructive tool needs a decision in prod.'),
  late: z.boolean().optional().describe('It matches no glob until an agent or a policy names it.'),
  digest: z
    .string()
    .regex(/^sha256:[0-9a-f]{64}$/, 'expected sha256: and 64 hexadecimal digits')
    .optional()
    .describe('Of the tool as it was listed. Drift is measured from this.'),
  title: z.string().optional(),
  description: z.string().optional(),
  annotations: Members.optional().describe("The third party's own hints, which decide nothing."),
  input_schema: Members,
  output_schema: Members.optional(),
});
export type LockEntry = z.infer<typeof LockEntry>;

export const LockFile = section({
  version: FormatVersion,
  tools: z.array(LockEntry).max(LOCKED_TOOLS_MAX),
});
