import type { Connection, HttpParameter, JsonSchema, Tool } from '#libs/contracts';
import { credentialHeaderOf } from './headers.js';

interface ObjectSchema extends JsonSchema {
  properties?: Record<string, ObjectSchema>;
  required?: string[];
}

/** Takes out the parameters that the connection sets, so that no argument can override them. */
export function withoutFixedParameters(tool: Tool, connection: Connection): Tool {
  const fixed = tool.operation.parameters.filter((parameter) => isFixed(parameter, connection));
  if (fixed.length === 0) return tool;
  const parameters = tool.operation.parameters.filter((parameter) => !fixed.includes(parameter));
  const inputSchema = fixed.reduce<ObjectSchema>(withoutParameter, tool.inputSchema);
  return { ...tool, inputSchema, operation: { ...tool.operation, parameters } };
}

function isFixed({ name, in: location }: HttpParameter, { auth, headers, idempotency }: Connection): boolean {
  const lower = name.toLowerCase();
  if (location === 'header')
    return (
      lower === credentialHeaderOf(auth) || lower === idempotency?.header || Object.hasOwn(headers, lower)
    );
  // Some servers ignore case in a query too.
  return location === 'query' && auth?.scheme === 'query' && lower === auth.name.toLowerCase();
}

// Schemas are copied, never changed: another connection may share the spec.
function withoutParameter(schema: ObjectSchema, { name, in: location }: HttpParameter): ObjectSchema {
  const group = withoutProperty(schema.properties?.[location] ?? {}, name);
  if (Object.keys(group.properties ?? {}).length === 0) return withoutProperty(schema, location);
  const outer = group.required ? schema : withoutRequirement(schema, location);
  return { ...outer, properties: { ...schema.properties, [location]: group } };
}

function withoutProperty(schema: ObjectSchema, name: string): ObjectSchema {
  const properties = Object.entries(schema.properties ?? {}).filter(([key]) => key !== name);
  return { ...withoutRequirement(schema, name), properties: Object.fromEntries(properties) };
}

function withoutRequirement({ required = [], ...schema }: ObjectSchema, name: string): ObjectSchema {
  const left = required.filter((key) => key !== name);
  return left.length > 0 ? { ...schema, required: left } : schema;
}
