import { type JsonSchema, oncePer } from '#libs/contracts';
import { mapSubschemas, SAME_VALUE } from './bundle.js';
import { isMapping, listOf, mappingOf, shorten, stringsOf, textOf } from './document.js';

const LISTED_LENGTH_MAX = 16_000;
const LISTED_NOTICE = 'This schema is shortened. The tool get_schema gives any argument in full.';
const SENTENCE_LENGTH_MAX = 120;
const NAMES_LENGTH_MAX = 160;
/** How far down descriptions are kept, tried in turn. `body.amount` is at 2. */
const DESCRIBED_LEVELS = [Infinity, 3, 2];
/** Every call gives a required member, so it gets the room of this many optional ones. */
const REQUIRED_SHARES = 16;
const MARK = '(abridged)';
/** With a looser schema under or beside them, these would refuse values that the whole schema accepts. */
const NOT_MONOTONE = [
  'not',
  'if',
  'then',
  'else',
  'maxContains',
  'unevaluatedProperties',
  'unevaluatedItems',
];

/** An input schema as tool lists show it. */
export const listedSchemaOf = oncePer((schema: JsonSchema) =>
  abridged(schema, LISTED_LENGTH_MAX, LISTED_NOTICE),
);

/**
 * `schema` within `lengthMax` characters of JSON, for a model to read: the same object if it fits already. Words go
 * first, then the detail of the largest parts. The result accepts all that `schema` does, and is never what is checked.
 */
export function abridged(schema: JsonSchema, lengthMax: number, notice: string): JsonSchema {
  if (lengthOf(schema) <= lengthMax) return schema;
  // One argument's schema comes with all the definitions of its tool.
  const used = rewritten(schema, (description) => description);
  if (lengthOf(used) <= lengthMax) return used;
  const room = lengthMax - lengthOf({ description: notice });
  const noted = (short: JsonSchema): JsonSchema => ({ ...short, description: notice });
  for (const levelMax of DESCRIBED_LEVELS) {
    const short = terse(schema, levelMax);
    if (lengthOf(short) <= room) return noted(short);
  }
  // The names of a long list of arguments are worth more than words about some of them.
  const described = folded(terse(schema, 2), room);
  const isListed = (group: unknown): boolean => !textOf(mappingOf(group).description).includes(MARK);
  return noted(
    Object.values(mappingOf(described.properties)).every(isListed)
      ? described
      : folded(terse(schema, 0), room),
  );
}

function lengthOf(value: unknown): number {
  return JSON.stringify(value).length;
}

/** Keeps the first sentence of each description down to `levelMax`. */
function terse(schema: JsonSchema, levelMax: number): JsonSchema {
  return rewritten(schema, (description, level) => {
    const [sentence = ''] = description.split(/(?<=[a-z)`]{2}\.)\s|\n\n/);
    return level <= levelMax ? shorten(sentence, SENTENCE_LENGTH_MAX) : '';
  });
}

/** A copy with other descriptions, and only the definitions that are in use. */
function rewritten(
  { $defs, ...root }: JsonSchema,
  reword: (text: string, level: number) => string,
): JsonSchema {
  const levels = new Map<string, number>();
  const cut = ({ description, ...schema }: JsonSchema, level: number): JsonSchema => {
    if (typeof schema.$ref === 'string' && !levels.has(nameIn(schema.$ref)))
      levels.set(nameIn(schema.$ref), level);
    const words = reword(textOf(description), level);
    return {
      ...mapSubschemas(schema, (child, keyword) => cut(child, SAME_VALUE.has(keyword) ? level : level + 1)),
      ...(words && { description: words }),
    };
  };
  const short = cut(root, 0);
  const definitions: JsonSchema = {};
  for (const [name, level] of levels) definitions[name] = cut(mappingOf(mappingOf($defs)[name]), level);
  return levels.size > 0 ? { ...short, $defs: definitions } : short;
}

function nameIn(ref: string): string {
  return ref.slice('#/$defs/'.length);
}

/** Shares `room` out from the top: small parts stay whole, and the large ones divide what is left. */
function folded({ $defs, ...root }: JsonSchema, roomMax: number): JsonSchema {
  const definitionOf = (ref: string): JsonSchema => mappingOf(mappingOf($defs)[nameIn(ref)]);
  const opened = oncePer(({ $ref, ...rest }: JsonSchema): JsonSchema => {
    if (typeof $ref !== 'string') return rest;
    const target = opened(definitionOf($ref));
    // Keywords such as `additionalProperties` read their neighbours, so two schemas cannot simply be merged.
    const isAnnotated = Object.keys(rest).every((key) => /^(description|default|deprecated)$/.test(key));
    return isAnnotated ? { ...target, ...rest } : { ...rest, allOf: [target, ...listOf(rest.allOf)] };
  });
  const stubFor = oncePer((schema: JsonSchema) => stubOf(opened(schema)));
  /** What has a reference is taken last, as its size is not known. */
  const weightOf = oncePer((schema: JsonSchema) => {
    const text = JSON.stringify(opened(schema));
    return text.length + (text.includes('"$ref":') ? roomMax : 0);
  });

  const fit = (schema: JsonSchema, room: number, above: unknown[]): JsonSchema => {
    if (weightOf(schema) <= room) return opened(schema);
    if (schema.$ref !== undefined && above.includes(schema.$ref)) return stubFor(schema);
    const loose = loosened(opened(schema));
    const needed = stringsOf(loose.required).map((name) => mappingOf(loose.properties)[name]);
    const slots: { child: JsonSchema; slot: JsonSchema; shares: number }[] = [];
    const shell = mapSubschemas(loose, (child) => {
      const slot = { ...leastOf(child) };
      slots.push({ child, slot, shares: needed.includes(child) ? REQUIRED_SHARES : 1 });
      return slot;
    });
    let spare = room - lengthOf(shell);
    if (spare < 0) return leastOf(schema);
    const fitted = new Map<JsonSchema, JsonSchema>();
    let sharesLeft = slots.reduce((sum, { shares }) => sum + shares, 0);
    slots.sort((a, b) => weightOf(a.child) / a.shares - weightOf(b.child) / b.shares);
    for (const { child, slot, shares } of slots) {
      const least = lengthOf(slot);
      const whole = fit(child, least + (spare * shares) / sharesLeft, [...above, schema.$ref]);
      spare -= lengthOf(whole) - least;
      sharesLeft -= shares;
      fitted.set(slot, whole);
    }
    return mapSubschemas(shell, (slot) => fitted.get(slot) ?? slot);
  };
  const leastOf = (schema: JsonSchema): JsonSchema =>
    weightOf(schema) <= lengthOf(stubFor(schema)) ? opened(schema) : stubFor(schema);

  return fit(root, roomMax, []);
}

function loosened({ oneOf, ...schema }: JsonSchema): JsonSchema {
  const loose = Object.fromEntries(
    Object.entries(schema).filter(([keyword]) => !NOT_MONOTONE.includes(keyword)),
  );
  if (!oneOf) return loose;
  return loose.anyOf
    ? { ...loose, allOf: [...listOf(loose.allOf), { anyOf: oneOf }] }
    : { ...loose, anyOf: oneOf };
}

/** The type, the members that tell a union's branches apart, and in words the names of the others. */
function stubOf(schema: JsonSchema): JsonSchema {
  const { type, description, properties, required } = schema;
  const tags = Object.entries(mappingOf(properties)).flatMap(([name, each]) => {
    const [only, ...more] = isMapping(each) && 'const' in each ? [each.const] : listOf(mappingOf(each).enum);
    return typeof only === 'string' && more.length === 0 ? [[name, { const: only }] as const] : [];
  });
  const kept = { ...(tags.length > 0 && { properties: Object.fromEntries(tags) }), required };
  const isShort = lengthOf(kept) <= NAMES_LENGTH_MAX;
  const shown = isShort ? [...tags.map(([name]) => name), ...stringsOf(required)] : [];
  const names = Object.keys(mappingOf(properties)).filter((name) => !shown.includes(name));
  const words = [textOf(description), MARK, shorten(names.join(', '), NAMES_LENGTH_MAX)];
  return {
    ...(type !== undefined && { type }),
    description: words.filter(Boolean).join(' '),
    ...(isShort && kept.properties && { properties: kept.properties }),
    ...(isShort && required !== undefined && { required }),
    // Model providers refuse an array schema that has no `items`.
    ...([type].flat().includes('array') && { items: {} }),
  };
}
