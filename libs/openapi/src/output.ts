import type { JsonSchema } from '#libs/contracts';
import { mapSubschemas } from './bundle.js';
import { type Document, follow, listOf, type Mapping, mappingOf, stringsOf, Unusable } from './document.js';
import type { Entry } from './entries.js';
import { essenceOf, isJson } from './media.js';
import { Schemas } from './schemas.js';

/** What is left out only loosens a schema. So go annotations, and what could make a check slow, such as `pattern`. */
const CHECKED = new Set([
  ...['type', 'enum', 'const', 'properties', 'required', 'additionalProperties', 'items', 'allOf', 'anyOf'],
  ...[
    'minimum',
    'maximum',
    'exclusiveMinimum',
    'exclusiveMaximum',
    'minLength',
    'maxLength',
    'minItems',
    'maxItems',
  ],
]);

/** The schemas of one document's successful answers. They share their definitions, which are most of a document. */
export class Outputs {
  /** `#/$defs/7` is the one at index 7. */
  readonly definitions: JsonSchema[] = [];
  private readonly indexes = new Map<string, number>();
  /** Those that have an index and no definition yet. */
  private readonly pending = new Map<string, number>();
  private readonly schemas: Schemas;

  constructor(private readonly document: Document) {
    this.schemas = new Schemas(document, 'writeOnly');
  }

  /** By status, or `2XX`. An operation can be sent without, so a schema that cannot be read is left out. */
  schemasOf({ method, operation }: Entry): Record<string, JsonSchema> | undefined {
    const declared = Object.entries(mappingOf(operation.responses))
      .filter(([status]) => method !== 'HEAD' && /^2(\d\d|xx)$/i.test(status))
      .map(([status, response]): [string, JsonSchema] => [
        status.toUpperCase(),
        this.compacted(() => this.schemas.convert(this.sourceOf(operation, response))),
      ]);
    // The map grows as it is read, so a long line of references needs no stack.
    for (const [ref, index] of this.pending) {
      this.definitions[index] = this.compacted(() => this.schemas.definitionOf(ref));
      this.pending.delete(ref);
    }
    return declared.some(([, schema]) => Object.keys(schema).length > 0)
      ? Object.fromEntries(declared)
      : undefined;
  }

  /** The schema of the JSON that the request's `Accept` asks for. */
  private sourceOf(operation: Mapping, declared: unknown): unknown {
    const { schema, content } = follow(this.document, declared);
    if (this.document.version === '2.0') {
      const produces = stringsOf(operation.produces ?? this.document.root.produces);
      return produces.some(isJson) && mappingOf(schema).type !== 'file' ? schema : undefined;
    }
    const offers = Object.entries(mappingOf(content)).filter(([type]) => isJson(type));
    const offer = offers.find(([type]) => essenceOf(type) === 'application/json') ?? offers[0];
    return mappingOf(offer?.[1]).schema;
  }

  private compacted(convert: () => JsonSchema): JsonSchema {
    try {
      return this.compact(convert());
    } catch (error) {
      if (error instanceof Unusable) return {};
      throw error;
    }
  }

  private compact(schema: JsonSchema): JsonSchema {
    if (typeof schema.$ref === 'string') return { $ref: `#/$defs/${this.indexOf(schema.$ref)}` };
    const checked = Object.fromEntries(Object.entries(schema).filter(([keyword]) => CHECKED.has(keyword)));
    // These two mean "the rest", after a keyword that is not checked.
    if (schema.patternProperties) delete checked.additionalProperties;
    if (schema.prefixItems) delete checked.items;
    // Vendors' branches overlap, and an answer that fits two is no fault.
    if (schema.oneOf) checked.allOf = [...listOf(schema.allOf), { anyOf: schema.oneOf }];
    const compact = mapSubschemas(checked, (child) => this.compact(child));
    const [only, ...others] = listOf(compact.allOf);
    return only && others.length === 0 && Object.keys(compact).length === 1 ? mappingOf(only) : compact;
  }

  private indexOf(ref: string): number {
    let index = this.indexes.get(ref);
    if (index === undefined) {
      index = this.indexes.size;
      this.indexes.set(ref, index);
      this.pending.set(ref, index);
    }
    return index;
  }
}
