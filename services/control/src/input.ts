import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { checked, Refusal } from '#libs/contracts';
import { bodyTextOf } from '#libs/runtime';

export { checked };

export const WHOLE_NUMBER = /^\d{1,15}$/;

/** A whole number in a query. */
export const Count = z
  .string('must be a whole number')
  .regex(WHOLE_NUMBER, 'must be a whole number')
  .transform(Number);

const DAY_MS = 24 * 60 * 60_000;
// Beyond it, ISO times no longer sort as text.
const LAST_TIME = Date.parse('9999-12-31T23:59:59.999Z');

/** A time with its offset, or a date in UTC, in the form that the ledger uses. */
function boundOfPeriod(intoDayMs: number) {
  const forms = [
    z.iso.date(),
    z.iso.datetime({ offset: true }),
    z.iso.datetime({ offset: true, precision: -1 }),
  ];
  return z
    .string()
    .describe('A date in UTC, such as 2027-01-31, or a time with its offset.')
    .refine(
      (text) => forms.some((form) => form.safeParse(text).success),
      'must be a date such as 2027-01-31, or a time such as 2027-01-31T09:00:00Z',
    )
    .transform((text) => Date.parse(text) + (text.includes('T') ? 0 : intoDayMs))
    .transform((ms) => new Date(Math.min(Math.max(ms, 0), LAST_TIME)).toISOString());
}

/** A period leaves out its end, so a date as `to` means the midnight after it. */
export const From = boundOfPeriod(0);
export const To = boundOfPeriod(DAY_MS);

export function bodyOf<T>(schema: z.ZodType<T>, request: FastifyRequest): T {
  const text = bodyTextOf(request);
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    // The parser's message quotes the body, which may hold a secret.
    throw new Refusal('invalid_request', 'The body is not JSON.');
  }
  return checked(schema, value);
}
