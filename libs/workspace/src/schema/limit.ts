import { z } from 'zod';
import { AMOUNT_MAX } from '#libs/admission';
import { TOOL_ID_LENGTH_MAX } from '#libs/contracts';
import { ExactNumber, scaledInteger } from '#libs/json';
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
  max: z.preprocess((written, context) => {
    // By its digits: a double would round a fifth place away.
    const text =
      written instanceof ExactNumber ? written.text : typeof written === 'number' && String(written);
    if (!text) return written;
    if (scaledInteger(text, 4) === undefined) context.addIssue('must have at most four decimal places');
    return Number(text);
  }, z.number().min(0).max(AMOUNT_MAX)),
  window: z.enum(['hour', 'day', 'month']).describe('By the calendar, in UTC.'),
  per: Expression.default('workspace').describe('workspace, agent, or CEL such as args.body.customer.'),
});
