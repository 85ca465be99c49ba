import { createRequire } from 'node:module';
import { z } from 'zod';
import { rolesFor } from '#libs/admin';
import { ErrorBody } from '#libs/contracts';
import { CSRF_HEADER, OPEN_ROUTES } from '../gate.js';
import { WHOLE_NUMBER } from '../input.js';
import { ACCESS } from './access.js';
import { APPROVALS } from './approvals.js';
import { CASES } from './cases.js';
import { CONNECTIONS } from './connections.js';
import { INSTALLATION } from './installation.js';
import { named, NAMED, type Operation, type Operations } from './operation.js';
import { LEDGER, RECEIPTS } from './receipts.js';
import { SPEND } from './spend.js';
import { AGENTS, SECRETS, WORKSPACES } from './workspaces.js';

type Schema = z.core.JSONSchema.BaseSchema;

const TAGGED: Record<string, Operations> = {
  Workspaces: WORKSPACES,
  Approvals: APPROVALS,
  Receipts: RECEIPTS,
  Ledger: LEDGER,
  Spend: SPEND,
  Connections: CONNECTIONS,
  Agents: AGENTS,
  Secrets: SECRETS,
  Cases: CASES,
  Access: ACCESS,
  Installation: INSTALLATION,
};

const Refused = named('Refusal', z.object({ error: ErrorBody }));

const SECURITY_SCHEMES = {
  bearer: {
    type: 'http',
    scheme: 'bearer',
    description: "The admin token, a personal token, or an access token of the workspace's issuer.",
  },
  session: {
    type: 'apiKey',
    in: 'header',
    name: CSRF_HEADER,
    description: 'The token of a console session. It works only beside the cookie that was set with it.',
  },
};

/** The admin API as OpenAPI 3.1. */
export function adminApiDocument(): object {
  const schemas = new Components();
  const paths: Record<string, Record<string, object>> = {};
  for (const [tag, operations] of Object.entries(TAGGED)) {
    for (const [route, operation] of Object.entries(operations)) {
      const [method = '', written = ''] = route.split(' ');
      const path = written.startsWith('//') ? written.slice(1) : `/admin/v1/workspaces/{ws}${written}`;
      (paths[path] ??= {})[method.toLowerCase()] = {
        tags: [tag],
        ...described(path, operation, schemas),
        ...callersOf(method, written),
      };
    }
  }
  const { version } = createRequire(import.meta.url)('#package') as { version: string };
  const description =
    '`x-roles` lists the roles that may use an operation. The admin token may use any, but cannot decide approvals. ' +
    'A later release may add fields to an answer.';
  return {
    openapi: '3.1.0',
    info: { title: 'Counterfoil admin API', version, description },
    servers: [{ url: '/' }],
    tags: Object.keys(TAGGED).map((name) => ({ name })),
    paths,
    components: { schemas: schemas.named, securitySchemes: SECURITY_SCHEMES },
  };
}

function described(
  path: string,
  { id, summary, query, body, answer, status }: Operation,
  schemas: Components,
): object {
  const json = (schema: z.ZodType) => ({ 'application/json': { schema: schemas.of(schema) } });
  const { properties = {}, required = [] } = query ? schemas.of(query) : {};
  const content =
    typeof answer === 'string' ? { [answer]: { schema: { type: 'string' } } } : answer && json(answer);
  return {
    operationId: id,
    summary,
    parameters: [
      ...[...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => ({
        name,
        in: 'path',
        required: true,
        schema: { type: 'string' },
      })),
      ...Object.entries(properties).map(([name, schema]) => ({
        name,
        in: 'query',
        required: required.includes(name),
        schema,
      })),
    ],
    requestBody: body && { required: true, content: json(body) },
    responses: {
      [status ?? (answer ? 200 : 204)]: { description: 'Done.', content },
      default: { description: 'Refused, or failed.', content: json(Refused) },
    },
  };
}

function callersOf(method: string, path: string): object {
  if (path === '//admin/v1/session' && method !== 'POST') return { security: [{ session: [] }] };
  if (OPEN_ROUTES.has(path.slice(1).replace('{ws}', ':ws'))) return { security: [] };
  const roles = path.startsWith('//') ? [] : rolesFor(method, path);
  return {
    security: [{ bearer: [] }, ...(roles.length > 0 ? [{ session: [] }] : [])],
    'x-roles': roles === 'anyone' ? ['admin', 'approver', 'auditor'] : roles,
  };
}

/** Converts schemas, and gathers the named ones that they refer to. */
class Components {
  readonly named: Record<string, Schema> = {};

  of(schema: z.ZodType): Schema {
    // Wrapped, so that a named schema is a reference at the top too.
    const converted = z.toJSONSchema(z.object({ schema }), { io: 'input', metadata: NAMED, override: tidy });
    const { properties, $defs } = JSON.parse(
      JSON.stringify(converted).replaceAll('"#/$defs/', '"#/components/schemas/'),
    ) as { properties: { schema: Schema }; $defs?: Record<string, Schema> };
    Object.assign(this.named, $defs);
    return properties.schema;
  }
}

function tidy({ zodSchema, jsonSchema }: { zodSchema: z.core.$ZodType; jsonSchema: Schema }): void {
  // In a query everything is text, but a client should offer a number.
  if (jsonSchema.pattern === WHOLE_NUMBER.source)
    Object.assign(jsonSchema, { type: 'integer', minimum: 0, pattern: undefined });
  if (jsonSchema.format === 'date-time' || jsonSchema.format === 'date') delete jsonSchema.pattern;
  if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
  if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
  jsonSchema.description ??= z.globalRegistry.get(zodSchema)?.description;
}
