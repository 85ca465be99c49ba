import { z } from 'zod';
import { AMOUNT_MAX } from '#libs/admission';
import { TOOL_ID_LENGTH_MAX } from '#libs/contracts';
import { ExactNumber } from '#libs/json';
import { Expression, section } from './parts.js';

export const LimitSection = section({
  tool: z
    .string()
    .min(1)
    .max(TOOL_ID_LENGTH_MAX)
    .describe('A tool identity, or a glob whose tools share the total.'),
  sum: Expression.optional().describe(
    'CEL for the amount, such as args.body.amount. Without it, calls are counted.',
  ),
  max: z.preprocess(
    // 2000.00 is read with its digits kept.
    (written) => (written instanceof ExactNumber ? Number(written.text) : written),
    z.number().min(0).max(AMOUNT_MAX).multipleOf(0.0001, 'must have at most four decimal places'),
  ),
  window: z.enum(['hour', 'day', 'month']).describe('By the calendar, in UTC.'),
  per: Expression.default('workspace').describe('workspace, agent, or CEL such as args.body.customer.'),
});
