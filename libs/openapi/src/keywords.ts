import type { JsonSchema } from '#libs/contracts';
import { listOf, type Mapping, shorten, stringsOf, textOf } from './document.js';

const DESCRIPTION_LENGTH_MAX = 400;
const TYPES = new Set(['null', 'boolean', 'object', 'array', 'number', 'integer', 'string']);
const COUNTS = ['Length', 'Items', 'Properties', 'Contains'].flatMap((what) => [`min${what}`, `max${what}`]);
const BOUNDS = [
  ['minimum', 'exclusiveMinimum'],
  ['maximum', 'exclusiveMaximum'],
] as const;

/**
 * The keywords of `source` that hold no subschema, in their 2020-12 spelling. This is an allow-list: examples,
 * extensions and ill-formed values are left behind, so a vendor's slip cannot make the result invalid.
 */
export function plainKeywordsOf(source: Mapping): JsonSchema {
  const schema: JsonSchema = {};
  const types = [...new Set(stringsOf([source.type].flat()))].filter((type) => TYPES.has(type));
  if (types.length > 0) schema.type = types.length === 1 ? types[0] : types;
  const description = textOf(source.description);
  if (description) schema.description = shorten(description, DESCRIPTION_LENGTH_MAX);
  if (textOf(source.format)) schema.format = source.format;
  if (source.contentEncoding === 'base64') schema.contentEncoding = 'base64';
  if (textOf(source.contentMediaType)) schema.contentMediaType = source.contentMediaType;
  if (source.deprecated === true) schema.deprecated = true;
  if (source.uniqueItems === true) schema.uniqueItems = true;

  // YAML reads the members of `type: string, enum: [1.5, true]` as a number and a boolean.
  const typed = (value: unknown): unknown =>
    schema.type === 'string' && (typeof value === 'number' || typeof value === 'boolean')
      ? String(value)
      : value;
  const members = listOf(source.enum);
  if (members.length > 0 && members.every(isExact)) schema.enum = [...new Set(members.map(typed))];
  if ('const' in source && isExact(source.const)) schema.const = typed(source.const);
  if (source.default !== undefined && source.default !== null && isExact(source.default)) {
    if (JSON.stringify(source.default).length <= DESCRIPTION_LENGTH_MAX)
      schema.default = typed(source.default);
  }

  for (const keyword of COUNTS) {
    const count = numberOf(source[keyword]);
    if (Number.isSafeInteger(count) && Number(count) >= 0) schema[keyword] = count;
  }
  for (const [inclusive, exclusive] of BOUNDS) {
    const [bound, strictBound] = [numberOf(source[inclusive]), numberOf(source[exclusive])];
    if (Number.isFinite(bound)) schema[source[exclusive] === true ? exclusive : inclusive] = bound;
    if (Number.isFinite(strictBound)) schema[exclusive] = strictBound;
  }
  const step = numberOf(source.multipleOf);
  if (Number.isFinite(step) && Number(step) > 0) schema.multipleOf = step;
  const pattern = typeof source.pattern === 'string' ? unicodePatternOf(source.pattern) : undefined;
  if (pattern !== undefined) schema.pattern = pattern;
  return schema;
}

// Some generators write `maximum: "100"`, and to drop it would let larger values through.
function numberOf(value: unknown): unknown {
  return typeof value === 'string' && /^-?\d+(\.\d+)?$/.test(value) ? Number(value) : value;
}

// An integer beyond 2^53 was rounded when it was read, and a model would send the wrong digits back.
function isExact(value: unknown): boolean {
  if (typeof value === 'number') return Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  return typeof value !== 'object' || value === null || Object.values(value).every(isExact);
}

/** The pattern as validators read it, under the `u` flag. Undefined where it is in another dialect. */
export function unicodePatternOf(pattern: string): string | undefined {
  if (compiles(pattern)) return pattern;
  const respelt = pattern
    .replace(/\\(.)/gs, (escape, char: string) =>
      /[ !"#%&',\-:;<=>@_`~]/.test(char) ? `\\x${char.charCodeAt(0).toString(16)}` : escape,
    )
    .replace(/\[(?:\\.|[^\\\]])*\]/gs, (set) => set.replace(/(?<=\\[dsw])-|-(?=\\[dsw])/gi, '\\-'));
  return compiles(respelt) ? respelt : undefined;
}

function compiles(pattern: string): boolean {
  try {
    new RegExp(pattern, 'u');
    return true;
  } catch {
    return false;
  }
}
