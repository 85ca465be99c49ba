import type { BodyEncoding, HttpOperation, JsonSchema } from '#libs/contracts';
import { type Body, bodyOf } from './body.js';
import { bundle } from './bundle.js';
import { type Document, follow, type Mapping, mappingOf, stringsOf, Unusable } from './document.js';
import type { Entry } from './entries.js';
import type { HeaderRules } from './headers.js';
import { plainKeywordsOf } from './keywords.js';
import { essenceOf, isJson, isSendable } from './media.js';
import { declaredParameters, exposedParameters, type Parameter, withoutKeys } from './parameters.js';
import type { Schemas } from './schemas.js';
import { upgradeInputs } from './swagger.js';
import { templateOf } from './template.js';

interface Member {
  name: string;
  schema: JsonSchema;
  required: boolean;
}

/** What an agent may pass to an operation, and how it is then sent. */
export function interfaceOf(
  document: Document,
  schemas: Schemas,
  { method, path, item, operation }: Entry,
  { headers, bodyEncoding }: { headers: HeaderRules; bodyEncoding?: BodyEncoding },
): { inputSchema: JsonSchema; operation: HttpOperation } {
  const declared = declaredParameters(document, item, operation);
  const inputs =
    document.version === '2.0'
      ? upgradeInputs(declared, operation.consumes ?? document.root.consumes)
      : { parameters: declared, requestBody: operation.requestBody };
  const parameters = exposedParameters(
    withoutKeys(document, operation, inputs.parameters),
    templateOf(path),
    headers,
  );
  const body = bodyOf(document, method, inputs.requestBody, bodyEncoding);
  const accept = acceptOf(document, operation);
  return {
    inputSchema: bundle(argumentsSchemaOf(schemas, parameters, body), schemas),
    operation: {
      method,
      path,
      parameters: parameters.map(({ wire }) => wire),
      ...(body && { body: body.wire }),
      ...(accept && { accept }),
    },
  };
}

function argumentsSchemaOf(schemas: Schemas, parameters: Parameter[], body: Body | undefined): JsonSchema {
  const described = ({ schema, description }: Parameter | Body): JsonSchema => ({
    ...schemas.convert(schema),
    ...plainKeywordsOf({ description }),
  });
  const groups = ['path', 'query', 'header'].flatMap((name): Member[] => {
    const members = parameters
      .filter(({ wire }) => wire.in === name)
      .map((each) => ({
        name: each.wire.name,
        schema: described(each),
        required: each.wire.required === true,
      }));
    if (members.length === 0) return [];
    return [{ name, schema: closedObjectOf(members), required: members.some(({ required }) => required) }];
  });
  if (body) groups.push({ name: 'body', schema: described(body), required: body.required });
  return closedObjectOf(groups);
}

function closedObjectOf(members: Member[]): JsonSchema {
  const required = members.filter((member) => member.required).map(({ name }) => name);
  return {
    type: 'object',
    properties: Object.fromEntries(members.map(({ name, schema }) => [name, schema])),
    ...(required.length > 0 && { required }),
    additionalProperties: false,
  };
}

/** The JSON type that a success comes in, so that a vendor which also offers XML does not pick that. */
function acceptOf(document: Document, operation: Mapping): string | undefined {
  const offered = Object.entries(mappingOf(operation.responses))
    .filter(([status]) => status.startsWith('2') || status === 'default')
    .flatMap(([, response]) => mediaTypesOf(document, response))
    .concat(stringsOf(operation.produces ?? document.root.produces))
    .filter((type) => isJson(type) && isSendable(type));
  return offered.find((type) => essenceOf(type) === 'application/json') ?? offered[0];
}

function mediaTypesOf(document: Document, response: unknown): string[] {
  try {
    return Object.keys(mappingOf(follow(document, response).content));
  } catch (error) {
    // The request can be sent without knowing what comes back.
    if (error instanceof Unusable) return [];
    throw error;
  }
}
