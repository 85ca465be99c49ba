import type { FuncKeywordDefinition } from 'ajv';
import { ExactNumber, isJsonObject, type Json } from '#libs/json';
import { compare, decimalOf, isMultiple, type Numeric } from './decimal.js';
import type { Holder, Subject } from './subject.js';

type Definition = FuncKeywordDefinition & { keyword: string };

/** Replacements for Ajv's keywords that read the value of a number. These lose no digit. */
export const EXACT_KEYWORDS = [
  numeric('minimum', (value, limit) => compare(value, limit) >= 0),
  numeric('maximum', (value, limit) => compare(value, limit) <= 0),
  numeric('exclusiveMinimum', (value, limit) => compare(value, limit) > 0),
  numeric('exclusiveMaximum', (value, limit) => compare(value, limit) < 0),
  numeric('multipleOf', isMultiple),
  exact({ keyword: 'const' }, (member: Json) => isOneOf([member])),
  exact({ keyword: 'enum', schemaType: 'array' }, isOneOf),
  // Ajv's own compares every pair of objects.
  exact(
    { keyword: 'uniqueItems', type: 'array', schemaType: 'boolean' },
    (unique: boolean) => (items: Json[]) => !unique || new Set(items.map(identityOf)).size === items.length,
  ),
];

function numeric(keyword: string, holds: (value: Numeric, limit: number) => boolean): Definition {
  return exact(
    { keyword, type: 'number', schemaType: 'number' },
    (limit: number) => (value: Numeric) => holds(value, limit),
  );
}

// Ajv has checked the types of the setting and the value against `definition`.
function exact(definition: Definition, testOf: (setting: never) => (value: never) => boolean): Definition {
  return {
    ...definition,
    errors: false,
    compile(setting) {
      const test = testOf(setting as never);
      return function (this: unknown, seen: Json, holder?: Holder) {
        return test((this as Subject).originalOf(seen, holder) as never);
      };
    },
  };
}

function isOneOf(members: Json[]): (value: Json) => boolean {
  const identities = new Set(members.map(identityOf));
  const hasContainer = members.some(isContainer);
  return (value) => (hasContainer || !isContainer(value)) && identities.has(identityOf(value));
}

function isContainer(value: Json): boolean {
  return Array.isArray(value) || isJsonObject(value);
}

/** The same text exactly for the values that JSON Schema calls equal, such as `1` and `1.0`. */
function identityOf(value: Json): string {
  if (typeof value === 'number' || value instanceof ExactNumber) {
    const { units, exponent } = decimalOf(value);
    return `${units}e${exponent}`;
  }
  if (Array.isArray(value)) return `[${value.map(identityOf).join()}]`;
  if (!isJsonObject(value)) return JSON.stringify(value);
  const members = Object.entries(value).map(([key, member]) => JSON.stringify(key) + identityOf(member));
  return `{${members.sort().join()}}`;
}
