import { z } from 'zod';
import { duration } from '../duration.js';
import { EffectSection } from './effect.js';
import { Usd } from './models.js';
import { Expression, section } from './parts.js';

export const Overlay = section({
  destructive: z.boolean().optional().describe('The intent is put in the ledger before the call is sent.'),
  read_only: z.boolean().optional().describe('The call changes nothing, so it is safe to send twice.'),
  require: z
    .array(z.string().min(1).max(1024))
    .max(256)
    .optional()
    .describe('Arguments that a call must give, though the spec does not say so, such as body.amount.'),
  price_usd: Usd.optional().describe('Charged to the budgets for each call that is sent.'),
  description: z.string().min(1).max(8192).optional().describe("Replaces the spec's description."),
  dedupe: section({
    by: Expression.describe('CEL, such as args.body.order_id.'),
    window: duration('1s', '90d').default('24h'),
  })
    .optional()
    .describe('Calls with no idempotency key and the same value of "by" run once within the window.'),
  effect: EffectSection.optional().describe('How to tell whether the call really had its effect.'),
});
export type Overlay = z.infer<typeof Overlay>;
