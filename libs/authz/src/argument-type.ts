import { oncePer, type Tool } from '#libs/contracts';
import { isJsonObject } from '#libs/json';
import { type Outline, outlineOf } from './outline.js';

/** An argument's type as Cedar sees it. Validation and evaluation share it, so they cannot disagree. */
export type ArgumentType =
  | { kind: 'String' | 'Long' | 'decimal' | 'Bool' | 'Untyped' }
  | { kind: 'Set'; element: () => ArgumentType }
  | RecordType;

export interface RecordType {
  kind: 'Record';
  names: string[];
  required: string[];
  /** A free-form object, of which any attribute may be tested with `has`. */
  isFreeForm: boolean;
  /** Undefined unless the attribute is declared, by name or as a value of a typed map. */
  attribute: (name: string) => ArgumentType | undefined;
}

export const UNTYPED: ArgumentType = { kind: 'Untyped' };

const FREE_FORM: RecordType = {
  kind: 'Record',
  names: [],
  required: [],
  isFreeForm: true,
  attribute: () => undefined,
};

/** The type in which to look for attributes. What has no declared type may turn out to be an object. */
export function asRecord(type: ArgumentType): RecordType | undefined {
  if (type.kind === 'Untyped') return FREE_FORM;
  return type.kind === 'Record' ? type : undefined;
}

/** The type of a tool's `context.args`. */
export const argumentsTypeOf = oncePer((tool: Tool): ArgumentType => {
  const inputSchema = tool.withheld?.schema ?? tool.inputSchema;
  const typeOfObject = oncePer((schema: object) => typeFrom(outlineOf(schema, inputSchema), typeOf));
  const typeOf = (schema: unknown): ArgumentType => (isJsonObject(schema) ? typeOfObject(schema) : UNTYPED);
  return recordFrom({ ...outlineOf(inputSchema, inputSchema), listsProperties: true }, typeOf);
});

type TypeOf = (schema: unknown) => ArgumentType;

// Cedar has no unions. The first type declared stands for all, and a value of another is denied.
function typeFrom(outline: Outline, typeOf: TypeOf): ArgumentType {
  switch (outline.types[0] ?? impliedType(outline)) {
    case 'string':
      return { kind: 'String' };
    case 'boolean':
      return { kind: 'Bool' };
    case 'integer':
    case 'number':
      return { kind: outline.types.includes('number') ? 'decimal' : 'Long' };
    case 'array': {
      const items = { anyOf: outline.items };
      return { kind: 'Set', element: () => typeOf(items) };
    }
    case 'object':
      return recordFrom(outline, typeOf);
    default:
      return UNTYPED;
  }
}

function impliedType({ properties, others, items }: Outline): string | undefined {
  if (properties.size > 0 || others.length > 0) return 'object';
  return items.length > 0 ? 'array' : undefined;
}

function recordFrom({ properties, required, others, listsProperties }: Outline, typeOf: TypeOf): RecordType {
  const unnamed = { anyOf: others };
  return {
    kind: 'Record',
    names: [...properties.keys()],
    required,
    isFreeForm: !listsProperties,
    attribute(name) {
      if (properties.has(name)) return typeOf(properties.get(name));
      const type = typeOf(unnamed);
      return type.kind === 'Untyped' ? undefined : type;
    },
  };
}
