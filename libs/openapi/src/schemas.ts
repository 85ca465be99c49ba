import type { JsonSchema } from '#libs/contracts';
import {
  type Document,
  follow,
  isMapping,
  listOf,
  type Mapping,
  mappingOf,
  propertiesOf,
  quote,
  REFERENCE_CHAIN_MAX,
  stringsOf,
  targetOf,
  Unusable,
} from './document.js';
import { plainKeywordsOf, unicodePatternOf } from './keywords.js';

interface Place {
  /** The `$ref` of the definition being converted. */
  within?: string;
  /** The definitions entered without stepping into a member of the value. Absent after such a step. */
  chain?: string[];
  /** Properties that an `allOf` around this schema marks `readOnly`. */
  readOnly?: string[];
}

const NESTING_MAX = 256;
const MEMBER_KEYWORDS = [
  'additionalProperties',
  'propertyNames',
  'contains',
  'unevaluatedProperties',
  'unevaluatedItems',
];

/** Turns one document's schemas into JSON Schema 2020-12. Each `$ref` is left as the document's. */
export class Schemas {
  private readonly definitions = new Map<string, JsonSchema>();
  /** Counts the constraints left out. Under `not`, `if` or `oneOf`, a looser schema would refuse good values. */
  private omissions = 0;
  private nesting = 0;

  /** `unsent` marks the properties that do not travel in this direction. */
  constructor(
    private readonly document: Document,
    private readonly unsent: 'readOnly' | 'writeOnly' = 'readOnly',
  ) {}

  definitionOf(ref: string, chain: string[] = []): JsonSchema {
    let definition = this.definitions.get(ref);
    if (!definition) {
      if (chain.length === REFERENCE_CHAIN_MAX) throw new Unusable(`$ref ${quote(ref)} is nested too deeply`);
      definition = this.convert(targetOf(this.document, ref), { within: ref, chain: [...chain, ref] });
      this.definitions.set(ref, definition);
    }
    return definition;
  }

  convert(source: unknown, place: Place = {}): JsonSchema {
    if (!isMapping(source)) return source === false ? { not: {} } : {};
    try {
      // Each definition is shallow, but references can stack one on another.
      if (++this.nesting > NESTING_MAX) throw new Unusable('its schema is nested too deeply');
      return this.convertMapping(source, place);
    } finally {
      this.nesting--;
    }
  }

  private convertMapping(source: Mapping, place: Place): JsonSchema {
    const ref = source.$recursiveRef === '#' ? place.within : (source.$ref ?? source.$dynamicRef);
    // Before 3.1, constraints beside a `$ref` have no meaning.
    const own =
      typeof ref === 'string' && this.document.version !== '3.1'
        ? { description: source.description }
        : source;
    const readOnly = [...(place.readOnly ?? []), ...this.readOnlyNamesOf(own)];
    const schema = {
      ...plainKeywordsOf(own),
      ...this.membersOf(own, { within: place.within }, readOnly),
      ...this.combinationsOf(own, { ...place, readOnly }),
    };
    if (['pattern', 'enum', 'const'].some((keyword) => keyword in own && !(keyword in schema)))
      this.omissions++;
    if (typeof ref === 'string') schema.allOf = [this.reference(ref, place), ...listOf(schema.allOf)];
    return source.nullable === true || source['x-nullable'] === true ? orNull(schema) : schema;
  }

  private reference(ref: string, { chain }: Place): JsonSchema {
    // `Pet` is one of `Cat` and `Dog`, and `Cat` is all of `Pet`: a validator would go round for ever.
    if (chain?.includes(ref)) {
      this.omissions++;
      return {};
    }
    if (chain) this.definitionOf(ref, chain);
    return { $ref: ref };
  }

  private readOnlyNamesOf(source: Mapping): string[] {
    if (!source.properties && !source.allOf && !source.required) return [];
    const marked = (schema: unknown): boolean => follow(this.document, schema)[this.unsent] === true;
    return propertiesOf(this.document, source, ['allOf'])
      .filter(([, property]) => marked(property) || listOf(mappingOf(property).allOf).some(marked))
      .map(([name]) => name);
  }

  private membersOf(source: Mapping, place: Place, readOnly: string[]): JsonSchema {
    const schema: JsonSchema = {};
    const member = (each: unknown): unknown => (typeof each === 'boolean' ? each : this.convert(each, place));
    const writable = (name: string): boolean => !readOnly.includes(name);

    if (isMapping(source.properties)) {
      const properties = Object.entries(source.properties).filter(([name]) => writable(name));
      schema.properties = Object.fromEntries(properties.map(([name, each]) => [name, member(each)]));
    }
    const required = [...new Set(stringsOf(source.required))].filter(writable);
    if (required.length > 0) schema.required = required;
    if (isMapping(source.dependentRequired)) {
      schema.dependentRequired = Object.fromEntries(
        Object.entries(source.dependentRequired).map(([name, others]) => [
          name,
          [...new Set(stringsOf(others))],
        ]),
      );
    }
    for (const keyword of MEMBER_KEYWORDS) {
      if (source[keyword] !== undefined) schema[keyword] = member(source[keyword]);
    }
    if (isMapping(source.patternProperties)) {
      const entries = Object.entries(source.patternProperties).map(([key, each]) => [
        unicodePatternOf(key),
        member(each),
      ]);
      const readable = entries.filter(([pattern]) => pattern !== undefined);
      schema.patternProperties = Object.fromEntries(readable);
      if (readable.length < entries.length) {
        schema.additionalProperties = true;
        this.omissions++;
      }
    }

    const [prefix, rest] = Array.isArray(source.items)
      ? [source.items, source.additionalItems]
      : [source.prefixItems, source.items];
    if (listOf(prefix).length > 0) schema.prefixItems = listOf(prefix).map(member);
    // Model providers refuse an array schema that has no `items`.
    if (rest !== undefined || (source.type === 'array' && !('unevaluatedItems' in source)))
      schema.items = member(rest);
    return schema;
  }

  private combinationsOf(source: Mapping, place: Place): JsonSchema {
    const schema: JsonSchema = {};
    const convert = (each: unknown): JsonSchema => this.convert(each, place);
    const whole = (part: unknown): JsonSchema | undefined => {
      const before = this.omissions;
      const converted = this.convert(part, { ...place, readOnly: [] });
      return this.omissions === before ? converted : undefined;
    };

    const allOf = listOf(source.allOf).map(convert);
    if (listOf(source.anyOf).length > 0) schema.anyOf = listOf(source.anyOf).map(convert);
    if (listOf(source.oneOf).length > 0) {
      const before = this.omissions;
      const branches = listOf(source.oneOf).map(convert);
      // A discriminator picks the branch, so branches that have one are free to overlap.
      if (this.omissions === before && !source.discriminator) schema.oneOf = branches;
      else if (schema.anyOf) allOf.push({ anyOf: branches });
      else schema.anyOf = branches;
    }
    if (allOf.length > 0) schema.allOf = allOf;

    const negated = isMapping(source.not) && whole(source.not);
    if (negated) schema.not = negated;
    const condition = isMapping(source.if) && whole(source.if);
    if (condition)
      Object.assign(schema, { if: condition, then: convert(source.then), else: convert(source.else) });
    if (isMapping(source.dependentSchemas)) {
      schema.dependentSchemas = Object.fromEntries(
        Object.entries(source.dependentSchemas).map(([name, each]) => [name, convert(each)]),
      );
    }
    return schema;
  }
}

function orNull(schema: JsonSchema): JsonSchema {
  if (['allOf', 'anyOf', 'oneOf', 'not', 'if', 'const'].some((keyword) => keyword in schema)) {
    const { description, ...rest } = schema;
    return { ...(description !== undefined && { description }), anyOf: [rest, { type: 'null' }] };
  }
  if (schema.type) schema.type = [...new Set([schema.type, 'null'].flat())];
  if (schema.enum) schema.enum = [...new Set([...listOf(schema.enum), null])];
  return schema;
}
