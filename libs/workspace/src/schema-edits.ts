import { type Outline, outlineOf } from '#libs/authz';
import type { JsonSchema, Path } from '#libs/contracts';
import { isJsonObject } from '#libs/json';

// Schemas are copied, never changed: other arguments, tools and connections share them.

interface ObjectSchema extends JsonSchema {
  properties?: JsonSchema;
  required?: string[];
  $defs?: JsonSchema;
}

/** Gives its schema back where it has nothing to change. */
type Edit = (holder: ObjectSchema, name: string) => ObjectSchema;

const DEFINITION = /^#\/(\$defs|definitions)\/(.+)/;

export function withDescription(root: JsonSchema, path: Path, description: string): JsonSchema {
  return edited(root, path, (holder, name) => {
    if (!declares(holder, name)) return holder;
    const member = holder.properties?.[name];
    const described = { ...(isJsonObject(member) && member), description };
    return member === false ? holder : { ...holder, properties: { ...holder.properties, [name]: described } };
  });
}

/** For an argument that is never sent. */
export function withoutHidden(root: JsonSchema, path: Path): JsonSchema {
  const schema = edited(root, path, unlisted);
  const above = path.slice(0, -1);
  const isOptional = !outlineAt(schema, above.slice(0, -1)).required.includes(above.at(-1) ?? '');
  const isIdle = above.length > 0 && isOptional && isEmpty(outlineAt(schema, above));
  return isIdle ? withoutHidden(schema, above) : schema;
}

/** For an argument that the gateway fills in. */
export function withoutSupplied(root: JsonSchema, path: Path): JsonSchema {
  const schema = asOptional(edited(root, path, unlisted), path);
  const above = path.slice(0, -1);
  return above.length > 0 && isEmpty(outlineAt(schema, above)) ? withoutSupplied(schema, above) : schema;
}

/** So are the objects around it, where it was all that they needed. */
export function asOptional(root: JsonSchema, path: Path): JsonSchema {
  const schema = edited(root, path, unrequired);
  const above = path.slice(0, -1);
  const isNeeded = above.length === 0 || outlineAt(schema, above).required.length > 0;
  return isNeeded ? schema : asOptional(schema, above);
}

function unlisted(holder: ObjectSchema, name: string): ObjectSchema {
  if (!declares(holder, name)) return holder;
  const { [name]: _member, ...properties } = holder.properties ?? {};
  return { ...holder, properties };
}

function unrequired(holder: ObjectSchema, name: string): ObjectSchema {
  const { required = [], ...rest } = holder;
  const left = required.filter((each) => each !== name);
  if (left.length === required.length) return holder;
  return left.length > 0 ? { ...holder, required: left } : rest;
}

function declares({ properties = {} }: ObjectSchema, name: string): boolean {
  return Object.hasOwn(properties, name);
}

function isEmpty({ listsProperties, properties, others }: Outline): boolean {
  return listsProperties && properties.size === 0 && others.length === 0;
}

function outlineAt(root: JsonSchema, path: Path): Outline {
  return path.reduce((outline, name) => outlineOf(outline.properties.get(name), root), outlineOf(root, root));
}

/** Edits every schema that describes the object around the argument at `path`, through references and unions. */
function edited(root: ObjectSchema, path: Path, edit: Edit): JsonSchema {
  const seen = path.map(() => new Map<unknown, unknown>());

  function visit(node: unknown, depth: number): unknown {
    const known = seen[depth];
    if (!isJsonObject(node) || !known) return node;
    // Set first, so that a schema that includes itself ends.
    if (!known.has(node)) known.set(node, node).set(node, rewritten(node, depth));
    return known.get(node);
  }

  function rewritten(node: ObjectSchema, depth: number): ObjectSchema {
    const name = path[depth] ?? '';
    let schema = withParts(node, (part) => visit(part, depth), root);
    if (depth === path.length - 1) return edit(schema, name);
    const member = declares(schema, name) ? schema.properties?.[name] : undefined;
    const changed = visit(member, depth + 1);
    if (changed !== member) schema = { ...schema, properties: { ...schema.properties, [name]: changed } };
    return schema;
  }

  return withoutUnusedDefinitions(visit(root, 0) as ObjectSchema);
}

/** Changes the subschemas that describe the same value. A definition that changes is written in place. */
function withParts(node: ObjectSchema, change: (part: unknown) => unknown, root: ObjectSchema): ObjectSchema {
  let schema = node;
  for (const keyword of ['allOf', 'anyOf', 'oneOf', 'then', 'else']) {
    const parts = [node[keyword]].flat();
    const changed = parts.map(change);
    if (changed.some((part, at) => part !== parts[at]))
      schema = { ...schema, [keyword]: Array.isArray(node[keyword]) ? changed : changed[0] };
  }
  if (schema.oneOf !== node.oneOf) {
    // The branches may have lost what told them apart.
    const { oneOf: anyOf, ...rest } = schema;
    schema = rest.anyOf ? including(rest, { anyOf }) : { ...rest, anyOf };
  }
  const { $ref, ...rest } = schema;
  const [, holder = '', name = ''] = (typeof $ref === 'string' && DEFINITION.exec($ref)) || [];
  const definition = (root[holder] as JsonSchema | undefined)?.[name];
  const changed = change(definition) as ObjectSchema;
  if (changed === definition) return schema;
  const isBare = Object.keys(rest).every((keyword) => keyword === 'description');
  return isBare ? { ...changed, ...rest } : including(rest, changed);
}

function including(schema: ObjectSchema, part: JsonSchema): ObjectSchema {
  return { ...schema, allOf: [part, schema.allOf ?? []].flat() };
}

function withoutUnusedDefinitions({ $defs, ...schema }: ObjectSchema): JsonSchema {
  if (!$defs) return schema;
  // An anchor, an id, an escape or a longer pointer may lead to any of them.
  if (/"\$(ref|dynamicRef)":"(?!#\/\$defs\/[^"/~%]+")/.test(JSON.stringify([schema, $defs])))
    return { ...schema, $defs };
  const namesIn = (part: unknown): string[] =>
    [...JSON.stringify(part ?? null).matchAll(/"\$ref":"#\/\$defs\/([^"]+)"/g)].map(([, name = '']) => name);
  const used = new Set(namesIn(schema));
  for (const name of used) for (const each of namesIn($defs[name])) used.add(each);
  const kept = Object.entries($defs).filter(([name]) => used.has(name));
  return kept.length > 0 ? { ...schema, $defs: Object.fromEntries(kept) } : schema;
}
