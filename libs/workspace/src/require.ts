import { outlineOf } from '#libs/authz';
import type { JsonSchema, Tool } from '#libs/contracts';
import { isJsonObject } from '#libs/json';
import { argumentOf } from './argument-path.js';
import type { Place } from './yaml/place.js';

/** Folds the `paths` that are written at `place` into the input schema, so they are both listed and checked. */
export function withRequired(tool: Tool, place: Place, paths: string[]): Tool {
  let { inputSchema } = tool;
  for (const [index, path] of paths.entries()) {
    const found = argumentOf(path, tool.inputSchema);
    if (typeof found === 'string') place.at(index).problem(found);
    else {
      // A URL, a header or a form has no way to spell an empty list or object, and leaves it out.
      const isBody = found.path[0] === 'body' || tool.graphql !== undefined || !tool.operation;
      const isJson = isBody && (tool.operation?.body?.encoding ?? 'json') === 'json';
      const neverEmpty = isJson ? [] : outlineOf(found.schema, tool.inputSchema).types;
      inputSchema = requiring(inputSchema, found.path, neverEmpty);
    }
  }
  return { ...tool, inputSchema };
}

// Keywords go beside any `$ref` or `allOf`, never inside: other arguments and tools share those.
export function requiring(schema: JsonSchema, [name, ...below]: string[], neverEmpty: string[]): JsonSchema {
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
