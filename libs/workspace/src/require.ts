import { type Outline, outlineOf } from '#libs/authz';
import type { JsonSchema, Tool } from '#libs/contracts';
import { isJsonObject } from '#libs/json';
import { didYouMean } from './words.js';
import type { Place } from './yaml/place.js';

const NAMES_SHOWN_MAX = 12;

/** Folds the `paths` that are written at `place` into the input schema, so they are both listed and checked. */
export function withRequired(tool: Tool, place: Place, paths: string[]): Tool {
  let { inputSchema } = tool;
  for (const [index, path] of paths.entries()) {
    const found = find(path, tool.inputSchema, tool.inputSchema, []);
    if (typeof found === 'string') place.at(index).problem(found);
    else {
      // A URL, a header or a form has no way to spell an empty list or object, and leaves it out.
      const isJson = found.steps[0] === 'body' && (tool.operation.body?.encoding ?? 'json') === 'json';
      inputSchema = requiring(inputSchema, found.steps, isJson ? [] : found.types);
    }
  }
  return { ...tool, inputSchema };
}

/** The names along `path` and the types at its end, or why the schema has no such argument. */
function find(
  path: string,
  schema: unknown,
  root: JsonSchema,
  above: string[],
): { steps: string[]; types: string[] } | string {
  const outline = outlineOf(schema, root);
  // A name may hold dots itself, so the longest that fits is taken.
  const [name] = [...outline.properties.keys()]
    .filter((each) => `${path}.`.startsWith(`${each}.`))
    .sort((a, b) => b.length - a.length);
  if (name === undefined) return lack(path.split('.')[0] ?? '', above.join('.') || 'the tool', outline);
  const [member, steps] = [outline.properties.get(name), [...above, name]];
  if (name === path) return { steps, types: outlineOf(member, root).types };
  return find(path.slice(name.length + 1), member, root, steps);
}

function lack(name: string, owner: string, { properties, types }: Outline): string {
  if (types.includes('array')) return `${owner} is a list, and a path cannot reach into one`;
  const names = [...properties.keys()];
  const shown = names.slice(0, NAMES_SHOWN_MAX).join(', ') + (names.length > NAMES_SHOWN_MAX ? ', …' : '');
  const hint = didYouMean(name, names) || (shown ? `; it has ${shown}` : '; the spec declares none there');
  return `${owner} has no argument "${name}"${hint}`;
}

// Keywords go beside any `$ref` or `allOf`, never inside: other arguments and tools share those.
function requiring(schema: JsonSchema, [name, ...below]: string[], neverEmpty: string[]): JsonSchema {
  if (name === undefined) return present(schema, neverEmpty);
  const { properties = {}, required = [] } = schema as { properties?: JsonSchema; required?: string[] };
  const declared = Object.hasOwn(properties, name) ? properties[name] : true;
  const member = isJsonObject(declared) ? declared : declared ? {} : { not: {} };
  return {
    ...schema,
    // `required` says nothing of a value that is not an object.
    type: 'object',
    properties: { ...properties, [name]: requiring(member, below, neverEmpty) },
    required: [...new Set([...required, name])],
  };
}

/** Vendors read a null as they read a missing value. A default would tell the model that it may leave it out. */
function present({ default: _default, ...schema }: JsonSchema, neverEmpty: string[]): JsonSchema {
  if (neverEmpty.includes('array')) schema.minItems = Math.max(Number(schema.minItems ?? 0), 1);
  if (neverEmpty.includes('object')) schema.minProperties = Math.max(Number(schema.minProperties ?? 0), 1);
  const types = [schema.type ?? []].flat().filter((type) => type !== 'null');
  if (types.length > 0) return { ...schema, type: types.length === 1 ? types[0] : types };
  return { ...schema, not: schema.not ? { anyOf: [schema.not, { type: 'null' }] } : { type: 'null' } };
}
