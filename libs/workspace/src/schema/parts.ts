import { z } from 'zod';
import { isJsonObject } from '#libs/json';
import { didYouMean, isWord } from '../words.js';

/** A mapping with fixed keys. */
export function section<S extends z.ZodRawShape>(shape: S): z.ZodObject<S, z.core.$strict> {
  const known = Object.keys(shape);
  const causeOf = (key: string): string => {
    const hint = didYouMean(key, known) || `; the keys here are ${known.join(', ')}`;
    return `unknown key${isWord(key) ? ` "${key}"` : ''}${hint}`;
  };
  // Zod has one message for all the unknown keys of a mapping, so each gets a line of it.
  return z.strictObject(shape, {
    error: (issue) => (issue.code === 'unrecognized_keys' ? issue.keys.map(causeOf).join('\n') : undefined),
  });
}

/** A mapping whose keys the user chooses. It may be left empty, as when its lines are commented out. */
export function named<V extends z.ZodType>(
  key: z.ZodString,
  value: V,
): z.ZodOptional<z.ZodNullable<z.ZodRecord<z.ZodString, V>>> {
  return z.record(key, value).nullish();
}

/** One of several sections, told apart by `key`. */
export function oneOf<const S extends readonly [z.ZodObject, ...z.ZodObject[]]>(
  key: string,
  sections: S,
): z.ZodDiscriminatedUnion<S> {
  const known = sections.map(({ shape }) => (shape[key] as z.ZodLiteral<string>).value);
  return z.discriminatedUnion(key, sections, {
    error: ({ input }) => (isJsonObject(input) ? choiceCause(input[key], known) : undefined),
  });
}

export function choiceCause(given: unknown, known: string[]): string {
  if (typeof given !== 'string') return `expected ${known.join(' or ')}`;
  return `expected ${known.join(' or ')}${didYouMean(given, known)}`;
}

export const FormatVersion = z
  .literal(1, {
    error: ({ input }) =>
      input === '1' ? 'write 1 with no quotes' : 'this version of Counterfoil reads "version: 1"',
  })
  .describe('The version of this file format.');

/** CEL, which is compiled in a later step. */
export const Expression = z.string().min(1);
