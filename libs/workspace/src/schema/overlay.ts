import { z } from 'zod';
import { section } from './parts.js';

export const Overlay = section(
  {
    destructive: z.boolean().optional().describe('The intent is put in the ledger before the call is sent.'),
    read_only: z.boolean().optional().describe('The call changes nothing, so it is safe to send twice.'),
    require: z
      .array(z.string().min(1).max(1024))
      .max(256)
      .optional()
      .describe('Arguments that a call must give, though the spec does not say so, such as body.amount.'),
    description: z.string().min(1).max(8192).optional().describe("Replaces the spec's description."),
  },
  ['effect', 'dedupe'],
);
export type Overlay = z.infer<typeof Overlay>;
