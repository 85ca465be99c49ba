import { z } from 'zod';
import { section } from './parts.js';

export const Overlay = section(
  {
    destructive: z.boolean().optional().describe('The intent is put in the ledger before the call is sent.'),
    read_only: z.boolean().optional().describe('The call changes nothing, so it is safe to send twice.'),
    description: z.string().min(1).max(8192).optional().describe("Replaces the spec's description."),
  },
  ['effect', 'require', 'dedupe'],
);
export type Overlay = z.infer<typeof Overlay>;
