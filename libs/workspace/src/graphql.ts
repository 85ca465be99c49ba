import {
  buildSchema,
  type DocumentNode,
  ExecutableDefinitionsRule,
  GraphQLError,
  Kind,
  KnownFragmentNamesRule,
  NoFragmentCyclesRule,
  NoUndefinedVariablesRule,
  NoUnusedFragmentsRule,
  NoUnusedVariablesRule,
  type OperationDefinitionNode,
  OperationTypeNode,
  parse,
  UniqueFragmentNamesRule,
  UniqueVariableNamesRule,
  validate,
} from 'graphql';
import type { Connection, Tool } from '#libs/contracts';
import { variablesSchemaOf } from './graphql-variables.js';
import { GraphqlSection } from './schema/overlay.js';
import type { Place } from './yaml/place.js';

const TOKENS_MAX = 50_000;

/** The rules that need no knowledge of the vendor's types. */
const RULES = [
  ExecutableDefinitionsRule,
  KnownFragmentNamesRule,
  NoFragmentCyclesRule,
  NoUndefinedVariablesRule,
  NoUnusedFragmentsRule,
  NoUnusedVariablesRule,
  UniqueFragmentNamesRule,
  UniqueVariableNamesRule,
];

type Described = Omit<Tool, 'id' | 'listedName' | 'connection'>;

/** The tool that an `entry` with `graphql` defines. It is a write until its overlay says otherwise. */
export function graphqlToolOf(name: string, entry: Place, { baseUrl }: Connection): Described | undefined {
  const place = entry.at('graphql');
  const written = GraphqlSection.safeParse(place.value).data;
  const definition = written && operationIn(place.at('document'), written.document);
  if (!written || !definition) return undefined;
  if (definition.operation === OperationTypeNode.MUTATION && entry.at('read_only').value === true)
    entry.at('read_only').problem('a mutation cannot be read-only');
  if (entry.at('body_encoding').value !== undefined)
    entry.at('body_encoding').problem('GraphQL is always sent as JSON');

  const types = written.types?.trim() ? parsed(place.at('types'), written.types) : undefined;
  const { path = /\/graphql(\.json)?$/.test(baseUrl) ? '' : '/graphql' } = written;
  return {
    description: `The GraphQL ${definition.operation} ${definition.name?.value ?? name}.`,
    tags: [],
    inputSchema: variablesSchemaOf(definition.variableDefinitions ?? [], types?.definitions ?? [], (error) =>
      report(place.at('types'), error),
    ),
    readOnly: false,
    destructive: false,
    operation: { method: 'POST', path, parameters: [] },
    graphql: { document: written.document, ...(definition.name && { operationName: definition.name.value }) },
  };
}

function operationIn(place: Place, text: string): OperationDefinitionNode | undefined {
  const document = parsed(place, text);
  if (!document) return undefined;
  for (const error of validate(buildSchema('type Query { any: Int }'), document, RULES)) report(place, error);
  const operations = document.definitions.filter((each) => each.kind === Kind.OPERATION_DEFINITION);
  if (operations.length !== 1)
    place.problem(`has ${operations.length} operations; a tool sends one query or mutation`);
  else if (operations[0]?.operation === OperationTypeNode.SUBSCRIPTION)
    place.problem('a subscription never ends, so it cannot be a tool');
  return operations[0];
}

function parsed(place: Place, text: string): DocumentNode | undefined {
  try {
    return parse(text, { maxLexicalTokens: TOKENS_MAX });
  } catch (error) {
    if (error instanceof GraphQLError) report(place, error);
    else if ((error as Error).name === 'RangeError') place.problem('is nested too deeply');
    else throw error;
    return undefined;
  }
}

function report(place: Place, { message, locations: [at] = [] }: GraphQLError): void {
  place.problem(at ? `at its line ${at.line}, column ${at.column}: ${message}` : message);
}
