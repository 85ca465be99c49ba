import type { ErrorObject } from 'ajv';
import { isJsonObject } from '#libs/json';

/** One thing to correct. It names arguments but never repeats their values, which may be private. */
export interface Fault {
  /** A JSON Pointer into the arguments. */
  pointer: string;
  /** What is wrong. Without it, the value had to be of one of `types` or among `values`. */
  text?: string;
  types?: string[];
  values?: string[];
  /** The type that was sent. */
  found?: string;
  /** Whether the schema allows one value only. */
  isTag?: boolean;
}

const LISTED_MAX = 20;
const QUOTED_LENGTH_MAX = 64;
const PATTERN_LENGTH_MAX = 200;
const PLACE_LENGTH_MAX = 200;

const TYPES: Record<string, string | undefined> = {
  null: 'null',
  integer: 'an integer',
  array: 'an array',
  object: 'an object',
};

const LIMITS: Record<string, ((limit: string) => string) | undefined> = {
  minimum: (limit) => `must be at least ${limit}`,
  maximum: (limit) => `must be at most ${limit}`,
  exclusiveMinimum: (limit) => `must be more than ${limit}`,
  exclusiveMaximum: (limit) => `must be less than ${limit}`,
  multipleOf: (limit) => `must be a multiple of ${limit}`,
  minLength: (limit) => `must have at least ${count(limit, 'character')}`,
  maxLength: (limit) => `must have at most ${count(limit, 'character')}`,
  minItems: (limit) => `must have at least ${count(limit, 'item')}`,
  maxItems: (limit) => `must have at most ${count(limit, 'item')}`,
  minProperties: (limit) => `must have at least ${count(limit, 'member')}`,
  maxProperties: (limit) => `must have at most ${count(limit, 'member')}`,
  pattern: (pattern) => `must match the pattern ${cut(pattern, PATTERN_LENGTH_MAX)}`,
};

export function faultOf(error: ErrorObject): Fault {
  const { keyword, instancePath: pointer, schema, data } = error;
  const params = error.params as Record<string, string | undefined>;
  const member = (name = ''): string => `${pointer}/${name.replaceAll('~', '~0').replaceAll('/', '~1')}`;
  switch (keyword) {
    case 'type':
      return { pointer, types: [schema].flat().map(typeName), found: foundIn(data, schema) };
    case 'const':
    case 'enum': {
      const values = (keyword === 'enum' ? (schema as unknown[]) : [schema]).map(quote);
      return { pointer, values, isTag: values.length === 1 };
    }
    case 'required':
      return { pointer: member(params.missingProperty), text: `is required${needsOf(error)}` };
    case 'dependentRequired':
      return { pointer: member(params.missingProperty), text: `is required with ${quote(params.property)}` };
    case 'additionalProperties':
      return { pointer: member(params.additionalProperty), text: `is not accepted${hintOf(error)}` };
    case 'unevaluatedProperties':
      return { pointer: member(params.unevaluatedProperty), text: 'is not accepted' };
    case 'propertyNames':
      return { pointer: member(params.propertyName), text: 'has a name that is not accepted' };
    case 'false schema':
      return { pointer, text: 'is not accepted' };
    case 'uniqueItems':
      return { pointer, text: 'must not hold the same item twice' };
    case 'contains':
      return { pointer, text: 'has too few or too many items that fit "contains" in the schema' };
    case 'not':
      return { pointer, text: 'has a form that the schema rules out' };
    case 'anyOf':
    case 'oneOf':
      return { pointer, text: 'must fit one of the forms in the schema' };
    default:
      return { pointer, text: LIMITS[keyword]?.(String(schema)) ?? error.message ?? 'is not valid' };
  }
}

export function sentenceOf({ pointer, text, types = [], values = [], found }: Fault): string {
  if (text) return `${placeOf(pointer)} ${text}`;
  const choices = values.length > 1 ? [...types, `one of ${list(values)}`] : [...types, ...values];
  return `${placeOf(pointer)} must be ${choices.join(' or ')}${found ? `, not ${found}` : ''}`;
}

/** `/body/items/0/unit price` becomes `body.items[0]["unit price"]`. */
function placeOf(pointer: string): string {
  const steps = pointer
    .split('/')
    .slice(1)
    .map((token) => {
      if (/^\d{1,9}$/.test(token)) return `[${token}]`;
      if (/^[\w$-]{1,64}$/.test(token)) return `.${token}`;
      return `[${quote(
        token
          .slice(0, 2 * QUOTED_LENGTH_MAX)
          .replaceAll('~1', '/')
          .replaceAll('~0', '~'),
      )}]`;
    });
  return cut(steps.join('').replace(/^\./, ''), PLACE_LENGTH_MAX) || 'the arguments';
}

/** What a missing object must hold, which saves the caller a round. */
function needsOf({ parentSchema, params }: ErrorObject): string {
  const missing = propertiesOf(parentSchema)[String(params.missingProperty)];
  const needed = isJsonObject(missing) ? missing.required : undefined;
  return Array.isArray(needed) && needed.length > 0 ? `, with ${list(needed.map(quote))}` : '';
}

// Models often leave out the group, and write `amount` for `body.amount`.
function hintOf({ parentSchema, params, instancePath }: ErrorObject): string {
  const properties = Object.entries(propertiesOf(parentSchema));
  const name = String(params.additionalProperty);
  const [group] = properties.find(([, schema]) => Object.hasOwn(propertiesOf(schema), name)) ?? [];
  if (group && !instancePath) return ` here (put it inside ${quote(group)})`;
  return properties.length > 0
    ? ` (the names here are ${list(properties.map(([each]) => quote(each)))})`
    : '';
}

function propertiesOf(schema: unknown): Record<string, unknown> {
  return isJsonObject(schema) && isJsonObject(schema.properties) ? schema.properties : {};
}

function foundIn(data: unknown, wanted: unknown): string {
  if (typeof data === 'number' && [wanted].flat().includes('integer')) return 'a fraction';
  return typeName(Array.isArray(data) ? 'array' : data === null ? 'null' : typeof data);
}

function typeName(type: unknown): string {
  return TYPES[String(type)] ?? `a ${String(type)}`;
}

function count(limit: string, noun: string): string {
  return `${limit} ${noun}${limit === '1' ? '' : 's'}`;
}

function list(items: string[]): string {
  const more = items.length - LISTED_MAX;
  return items.slice(0, LISTED_MAX).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

function quote(value: unknown): string {
  return cut(JSON.stringify(value), QUOTED_LENGTH_MAX);
}

function cut(text: string, lengthMax: number): string {
  const short = text.length > lengthMax ? `${text.slice(0, lengthMax)}…` : text;
  return short.replace(/\p{Cc}/gu, '\uFFFD').toWellFormed();
}
