import { celPaths } from '#libs/cel';
import type { Result } from '#libs/contracts';
import { type Json, JsonError, type JsonObject, parseJson } from '#libs/json';

const ANSWER = ['status', 'body'];

/** What an effect's expressions may read. */
export const VARIABLES = {
  args: 'args',
  receipt: { name: 'receipt', fields: ['id'] },
  response: { name: 'response', fields: ANSWER },
  readback: { name: 'readback', fields: ANSWER },
  lookup: { name: 'lookup', fields: ANSWER },
  event: { name: 'event', fields: ['body'] },
} as const;

/** What is known of a call. An expression that reads a missing part fails, and so proves nothing. */
export type Known = { [Name in keyof typeof VARIABLES]?: JsonObject };

/** A vendor's answer as expressions see it. A body that is absent, binary or unreadable is left out. */
export function answerOf(status: number | undefined, result: Result | undefined): JsonObject {
  const body = bodyOf(result);
  return { ...(status !== undefined && { status }), ...(body !== undefined && { body }) };
}

function bodyOf(result: Result | undefined): Json | undefined {
  if (result?.encoding !== 'json') return result?.encoding === 'text' ? result.body : undefined;
  try {
    return parseJson(result.body);
  } catch (error) {
    if (error instanceof JsonError) return undefined;
    throw error;
  }
}

export function reads(expression: string | undefined, ...path: string[]): boolean {
  return celPaths(expression ?? 'true').some((read) => path.every((step, at) => (read[at] ?? step) === step));
}
