import type { z } from 'zod';
import { ExactNumber } from '#libs/json';
import type { Place } from './place.js';

const KINDS: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list, such as [a, b]',
  object: 'a mapping of keys to values',
  record: 'a mapping of keys to values',
};

/** Gives the value at `place` if it fits `schema`, and otherwise reports each misfit where it is written. */
export function checkShape<T>(place: Place, schema: z.ZodType<T>): T | undefined {
  const { data, error } = schema.safeParse(place.value, { error: wordingOf });
  for (const issue of error?.issues ?? []) {
    const at = place.at(...issue.path);
    if (issue.code === 'unrecognized_keys') {
      const causes = issue.message.split('\n');
      issue.keys.forEach((key, index) => at.keyOf(key).problem(causes[index] ?? 'unknown key'));
    } else if (issue.code === 'invalid_key') {
      const key = place.at(...issue.path.slice(0, -1)).keyOf(String(issue.path.at(-1)));
      key.problem(`this name cannot be used; ${issue.issues[0]?.message ?? ''}`);
    } else at.problem(at.value === undefined ? `is missing; ${issue.message}` : issue.message);
  }
  return data;
}

/** The members of a mapping that fit, so that a mistake in one does not hide those that later steps find. */
export function draftOf<S extends z.ZodObject>(place: Place, schema: S): Partial<z.infer<S>> {
  const members = Object.entries<z.ZodType>(schema.shape).map(([key, member]) => [
    key,
    member.safeParse(place.at(key).value).data,
  ]);
  return Object.fromEntries(members) as Partial<z.infer<S>>;
}

// No message repeats the value, which may be a credential in the wrong place.
function wordingOf(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case 'invalid_type': {
      const { input, expected } = issue;
      const bare = typeof input === 'number' || typeof input === 'boolean' || input instanceof ExactNumber;
      return `expected ${KINDS[expected] ?? expected}${expected === 'string' && bare ? '; put it in quotes' : ''}`;
    }
    case 'invalid_value':
      return `expected ${issue.values.join(' or ')}`;
    case 'too_small':
      return issue.origin === 'number' ? `must be at least ${issue.minimum}` : 'must not be empty';
    case 'too_big':
      if (issue.origin === 'array') return `must have at most ${issue.maximum} items`;
      return `must be at most ${issue.maximum}${issue.origin === 'string' ? ' characters long' : ''}`;
    default:
      return undefined;
  }
}
