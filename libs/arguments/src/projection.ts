import type { JsonSchema } from '#libs/contracts';
import { isJsonObject, type Json, type JsonObject } from '#libs/json';
import { argumentProblems } from './check.js';

/** These can declare members where a projection does not look, and it would let all the others through. */
const UNPROJECTABLE = ['$ref', '$dynamicRef', 'allOf', 'anyOf', 'oneOf', 'patternProperties', 'prefixItems'];

type Projected = { value: JsonObject } | { fault: string };

/** The part of `value` that `schema` declares, provided that it fits. With no schema, nothing. */
export function project(schema: JsonSchema | undefined, value: JsonObject): Projected {
  if (!schema) return { value: {} };
  const kept = keep(schema, value) as JsonObject;
  const problems = argumentProblems({ inputSchema: schema }, kept);
  return problems.length === 0 ? { value: kept } : { fault: problems.join('; ') };
}

function keep(schema: unknown, value: Json): Json {
  if (!isJsonObject(schema)) return value;
  const { properties, additionalProperties: others, items } = schema;
  if (properties === undefined && others === undefined && items === undefined) return value;
  // A schema need not give a `type`, so a value of another shape must not slip through whole.
  if (Array.isArray(value)) return value.map((item) => keep(items ?? schema, item));
  if (!isJsonObject(value)) return value;
  const declared = new Map(isJsonObject(properties) ? Object.entries(properties) : []);
  return Object.fromEntries(
    Object.entries(value).flatMap(([name, member]) => {
      const rule = declared.get(name) ?? others;
      return rule ? [[name, keep(rule, member)]] : [];
    }),
  );
}

/** The paths of the keywords in `schema` that a projection cannot follow. */
export function unprojectable(schema: unknown, path: string[] = []): string[][] {
  if (!isJsonObject(schema)) return [];
  const members = isJsonObject(schema.properties) ? Object.entries(schema.properties) : [];
  return [
    ...UNPROJECTABLE.filter((keyword) => keyword in schema).map((keyword) => [...path, keyword]),
    ...members.flatMap(([name, member]) => unprojectable(member, [...path, 'properties', name])),
    ...['items', 'additionalProperties'].flatMap((keyword) =>
      unprojectable(schema[keyword], [...path, keyword]),
    ),
  ];
}
