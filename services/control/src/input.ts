import type { FastifyRequest } from 'fastify';
import type { z } from 'zod';
import { Refusal } from '#libs/contracts';
import { bodyTextOf } from '#libs/runtime';

export function checked<T>(schema: z.ZodType<T>, value: unknown): T {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.slice(0, 5).map(({ path, message }) => [...path, message].join(': '));
  throw new Refusal('invalid_request', `${faults.join('; ')}.`);
}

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
