import {
  type ConstValueNode,
  type DefinitionNode,
  GraphQLError,
  Kind,
  print,
  type StringValueNode,
  type TypeNode,
  type VariableDefinitionNode,
} from 'graphql';
import type { JsonSchema } from '#libs/contracts';

/** A variable, or a field of an input type. */
interface Input {
  name: { value: string };
  type: TypeNode;
  defaultValue?: ConstValueNode;
  description?: StringValueNode;
}

const SCALARS = new Map<string, JsonSchema>([
  ['Int', { type: 'integer', minimum: -(2 ** 31), maximum: 2 ** 31 - 1 }],
  ['Float', { type: 'number' }],
  ['String', { type: 'string' }],
  ['Boolean', { type: 'boolean' }],
  ['ID', { type: 'string' }],
]);

/** The input schema of a GraphQL tool. A type that `definitions` do not describe takes any value. */
export function variablesSchemaOf(
  variables: readonly VariableDefinitionNode[],
  definitions: readonly DefinitionNode[],
  report: (error: GraphQLError) => void,
): JsonSchema {
  const enums = new Map<string, JsonSchema>();
  const inputTypes = new Map<string, readonly Input[]>();
  for (const each of definitions) {
    if (each.kind === Kind.INPUT_OBJECT_TYPE_DEFINITION) inputTypes.set(each.name.value, each.fields ?? []);
    else if (each.kind === Kind.ENUM_TYPE_DEFINITION && each.values?.length)
      enums.set(each.name.value, { type: 'string', enum: each.values.map(({ name }) => name.value) });
    else if (each.kind !== Kind.SCALAR_TYPE_DEFINITION)
      report(new GraphQLError('expected an input, an enum with its values, or a scalar', { nodes: each }));
  }
  const used = new Set<string>();

  function schemaOf(type: TypeNode): JsonSchema {
    return type.kind === Kind.NON_NULL_TYPE ? nonNullOf(type.type) : orNull(nonNullOf(type));
  }

  function nonNullOf(type: Exclude<TypeNode, { kind: Kind.NON_NULL_TYPE }>): JsonSchema {
    if (type.kind === Kind.LIST_TYPE) return { type: 'array', items: schemaOf(type.type) };
    const name = type.name.value;
    if (!inputTypes.has(name))
      return SCALARS.get(name) ?? enums.get(name) ?? { description: `A GraphQL ${name}.` };
    used.add(name);
    return { $ref: `#/$defs/${name}` };
  }

  function objectOf(inputs: readonly Input[]): JsonSchema {
    const required = inputs.filter((each) => each.type.kind === Kind.NON_NULL_TYPE && !each.defaultValue);
    const properties = inputs.map(({ name, type, defaultValue, description }): [string, JsonSchema] => {
      const notes = [description?.value, defaultValue && `${print(defaultValue)} by default.`].filter(
        Boolean,
      );
      return [name.value, { ...schemaOf(type), ...(notes.length > 0 && { description: notes.join(' ') }) }];
    });
    return closedObjectOf(
      properties,
      required.map(({ name }) => name.value),
    );
  }

  if (variables.length === 0) return closedObjectOf([], []);
  const group = objectOf(variables.map((each) => ({ ...each, name: each.variable.name })));
  const schema = closedObjectOf([['variables', group]], group.required ? ['variables'] : []);
  const $defs: [string, JsonSchema][] = [];
  // The set grows as it is read.
  for (const name of used) $defs.push([name, objectOf(inputTypes.get(name) ?? [])]);
  return $defs.length > 0 ? { ...schema, $defs: Object.fromEntries($defs) } : schema;
}

function closedObjectOf(properties: [string, JsonSchema][], required: string[]): JsonSchema {
  return {
    type: 'object',
    properties: Object.fromEntries(properties),
    ...(required.length > 0 && { required }),
    additionalProperties: false,
  };
}

function orNull(schema: JsonSchema): JsonSchema {
  if (schema.$ref ?? schema.enum) return { anyOf: [schema, { type: 'null' }] };
  return schema.type ? { ...schema, type: [schema.type, 'null'] } : schema;
}
