import { unescape } from 'node:querystring';
import { isJsonObject } from '#libs/json';

/**
 * What a JSON Schema says about one level of a value, once references and combinations are folded in.
 * The levels below stay schemas until they are asked for, so recursion costs nothing.
 */
export interface Outline {
  /** JSON Schema's type names in the order declared, without `null`. Empty when none is declared. */
  types: string[];
  properties: Map<string, unknown>;
  required: string[];
  /** The schemas of an array's items. */
  items: unknown[];
  /** The schemas of properties that are not named. */
  others: unknown[];
  /** Whether it lists its properties, if only to say that there are none. */
  listsProperties: boolean;
}

const NESTING_MAX = 64;
const ANYTHING: Outline = {
  types: [],
  properties: new Map(),
  required: [],
  items: [],
  others: [],
  listsProperties: false,
};

/** `root` is the document that `$ref` points into. */
export function outlineOf(schema: unknown, root: unknown): Outline {
  const seen = new Map<object, Outline>();

  function visit(node: unknown, depth: number): Outline {
    if (!isJsonObject(node) || depth > NESTING_MAX) return ANYTHING;
    const known = seen.get(node);
    if (known) return known;
    // A schema that includes itself, as a subtype does through its base, learns nothing by it.
    seen.set(node, ANYTHING);
    const below = (schemas: unknown): Outline[] => listOf(schemas).map((each) => visit(each, depth + 1));
    const choices = [node.oneOf, node.anyOf, node.if === undefined ? [] : [node.then, node.else]];
    const outline = allOf([
      ownOutline(node),
      ...below(typeof node.$ref === 'string' ? [resolve(node.$ref, root)] : []),
      ...below(node.allOf),
      ...choices.map((branches) => anyOf(below(listOf(branches).filter((each) => !isNull(each))))),
    ]);
    seen.set(node, outline);
    return outline;
  }

  return visit(schema, 0);
}

function ownOutline(schema: Record<string, unknown>): Outline {
  const valuesOf = (map: unknown): unknown[] => (isJsonObject(map) ? Object.values(map) : []);
  const constants = 'const' in schema ? [schema.const] : listOf(schema.enum);
  const types = schema.type === undefined ? constants.map(typeOfConstant) : [schema.type].flat();
  return {
    types: types.filter((type) => type !== 'null').map(String),
    properties: new Map(isJsonObject(schema.properties) ? Object.entries(schema.properties) : []),
    required: listOf(schema.required).map(String),
    items: [...listOf(schema.prefixItems), schema.items].flat().filter(isJsonObject),
    others: [schema.additionalProperties, ...valuesOf(schema.patternProperties)].filter(isJsonObject),
    listsProperties: valuesOf(schema.properties).length > 0 || schema.additionalProperties === false,
  };
}

function allOf(parts: Outline[]): Outline {
  const typed = parts.map(({ types }) => types).filter((types) => types.length > 0);
  const fits = (type: string, types: string[]): boolean =>
    types.includes(type) || (type === 'integer' && types.includes('number'));
  return {
    ...merged(parts, 'allOf'),
    types: [...new Set(typed.flat())].filter((type) => typed.every((types) => fits(type, types))),
    required: [...new Set(parts.flatMap(({ required }) => required))],
  };
}

function anyOf(branches: Outline[]): Outline {
  const objects = branches.filter(({ types }) => types.length === 0 || types.includes('object'));
  const isAlwaysRequired = (name: string): boolean =>
    objects.every(({ required }) => required.includes(name));
  return {
    ...merged(branches, 'anyOf'),
    types: [...new Set(branches.flatMap(({ types }) => types))],
    required: objects[0]?.required.filter(isAlwaysRequired) ?? [],
  };
}

function merged(parts: Outline[], keyword: 'allOf' | 'anyOf'): Omit<Outline, 'types' | 'required'> {
  const declarations = new Map<string, Set<unknown>>();
  for (const [name, schema] of parts.flatMap(({ properties }) => [...properties])) {
    declarations.set(name, (declarations.get(name) ?? new Set()).add(schema));
  }
  const joined = (schemas: unknown[]): unknown =>
    schemas.length === 1 ? schemas[0] : { [keyword]: schemas };
  return {
    properties: new Map([...declarations].map(([name, schemas]) => [name, joined([...schemas])])),
    items: [...new Set(parts.flatMap(({ items }) => items))],
    others: [...new Set(parts.flatMap(({ others }) => others))],
    listsProperties: parts.some(({ listsProperties }) => listsProperties),
  };
}

function resolve(reference: string, root: unknown): unknown {
  const [start, ...steps] = reference.split('/');
  let target = start === '#' ? root : undefined;
  for (const step of steps) {
    const key = unescape(step).replaceAll('~1', '/').replaceAll('~0', '~');
    target = typeof target === 'object' && target !== null ? Reflect.get(target, key) : undefined;
  }
  return target;
}

function typeOfConstant(value: unknown): string {
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'array';
  return Number.isInteger(value) ? 'integer' : typeof value;
}

function isNull(schema: unknown): boolean {
  return isJsonObject(schema) && schema.type === 'null';
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}
