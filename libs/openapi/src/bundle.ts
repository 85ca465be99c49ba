import type { JsonSchema } from '#libs/contracts';
import { isMapping, listOf, mappingOf, Unusable } from './document.js';
import type { Schemas } from './schemas.js';

const LENGTH_WANTED = 64 * 1024;
const LENGTH_MAX = 256 * 1024;
const INLINE_DEPTH_MAX = 16;
const INLINE_LENGTH_MAX = 160;
/** How far down descriptions are kept, tried in turn until the schema is short. `body.amount` is at 2. */
const DESCRIBED_LEVELS = [Infinity, 4, 3, 2];

export const SAME_VALUE = new Set([
  'allOf',
  'anyOf',
  'oneOf',
  'not',
  'if',
  'then',
  'else',
  'dependentSchemas',
]);
const BY_NAME = new Set(['properties', 'patternProperties', 'dependentSchemas']);
const DATA = new Set(['enum', 'const', 'default', 'dependentRequired']);
const ANNOTATIONS = new Set(['description', 'default', 'deprecated']);

/** Makes `root` self-contained: a definition used once is written in place, and the rest go under `$defs`. */
export function bundle(root: JsonSchema, schemas: Schemas): JsonSchema {
  const uses = countUses(root, schemas);
  let bundled = root;
  let length = 0;
  for (const levelMax of DESCRIBED_LEVELS) {
    bundled = write(root, schemas, uses, levelMax);
    length = JSON.stringify(bundled).length;
    if (length <= LENGTH_WANTED) break;
  }
  if (length > LENGTH_MAX) throw new Unusable(`its input schema is over ${LENGTH_MAX / 1024} KiB`);
  return bundled;
}

function countUses(root: JsonSchema, schemas: Schemas): Map<string, number> {
  const uses = new Map<string, number>();
  const visit = (schema: JsonSchema): JsonSchema => {
    if (typeof schema.$ref === 'string') uses.set(schema.$ref, (uses.get(schema.$ref) ?? 0) + 1);
    return mapSubschemas(schema, visit);
  };
  visit(root);
  // The map grows as it is read, so a long line of references needs no stack.
  for (const ref of uses.keys()) visit(schemas.definitionOf(ref));
  return uses;
}

function write(root: JsonSchema, schemas: Schemas, uses: Map<string, number>, levelMax: number): JsonSchema {
  const shared = new Map<string, { name: string; level: number }>();
  const names = new Set<string>();

  const share = (ref: string, level: number): string => {
    const known = shared.get(ref);
    if (known) return known.name;
    const stem = ref.slice(ref.lastIndexOf('/') + 1).replace(/[^A-Za-z0-9.-]+/g, '_');
    let name = stem;
    for (let suffix = 2; names.has(name) || name in Object.prototype; suffix++) name = `${stem}_${suffix}`;
    names.add(name);
    shared.set(ref, { name, level });
    return name;
  };

  const emit = (schema: JsonSchema, level: number, depth: number): JsonSchema => {
    if (typeof schema.$ref === 'string') {
      const definition = schemas.definitionOf(schema.$ref);
      const inline = depth < INLINE_DEPTH_MAX && (uses.get(schema.$ref) === 1 || isSmall(definition));
      return inline ? emit(definition, level, depth) : { $ref: `#/$defs/${share(schema.$ref, level)}` };
    }
    const written = mapSubschemas(schema, (child, keyword) =>
      emit(child, SAME_VALUE.has(keyword) ? level : level + 1, depth + 1),
    );
    if (level > levelMax) delete written.description;
    return flatten(written);
  };

  const bundled = emit(root, 0, 0);
  const definitions: [string, JsonSchema][] = [];
  for (const [ref, { name, level }] of shared)
    definitions.push([name, emit(schemas.definitionOf(ref), level, 0)]);
  return definitions.length > 0 ? { ...bundled, $defs: Object.fromEntries(definitions) } : bundled;
}

function isSmall({ description, ...definition }: JsonSchema): boolean {
  const text = JSON.stringify(definition);
  return text.length <= INLINE_LENGTH_MAX && !text.includes('"$ref"');
}

// An `allOf` of one, with only annotations beside it, says no more than its member does.
function flatten(schema: JsonSchema): JsonSchema {
  const { allOf, ...rest } = schema;
  const [only, ...others] = listOf(allOf);
  const wrapsOne =
    isMapping(only) && others.length === 0 && Object.keys(rest).every((key) => ANNOTATIONS.has(key));
  return wrapsOne ? { ...only, ...rest } : schema;
}

export function mapSubschemas(
  schema: JsonSchema,
  change: (child: JsonSchema, keyword: string) => JsonSchema,
): JsonSchema {
  const copy = { ...schema };
  for (const [keyword, value] of Object.entries(schema)) {
    if (DATA.has(keyword) || typeof value !== 'object') continue;
    const changed = (child: unknown): unknown => (isMapping(child) ? change(child, keyword) : child);
    if (BY_NAME.has(keyword)) {
      copy[keyword] = Object.fromEntries(
        Object.entries(mappingOf(value)).map(([name, child]) => [name, changed(child)]),
      );
    } else copy[keyword] = Array.isArray(value) ? value.map(changed) : changed(value);
  }
  return copy;
}
