import type { z } from 'zod';
import { Refusal } from './errors.js';

/** A caller's input if it fits `schema`, or else a refusal that says where it does not. */
export function checked<T>(schema: z.ZodType<T>, value: unknown): T {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.slice(0, 5).map(({ path, message }) => [...path, message].join(': '));
  throw new Refusal('invalid_request', `${faults.join('; ').slice(0, 1000).toWellFormed()}.`);
}
