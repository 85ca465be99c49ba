import { argumentProblems } from '#libs/arguments';
import { type Connection, type HttpParameter, isS3, type JsonSchema, type HttpTool } from '#libs/contracts';
import { argumentOf } from './argument-path.js';
import { credentialHeaderOf } from './headers.js';
import { asOptional, withDescription, withoutSupplied } from './schema-edits.js';

const KEY_HEADER = /^(x-)?idempotency[-_]key$/i;
const A_RECEIPT_ID = `rcpt_${'0'.repeat(32)}`;

/** Takes out the parameters that the connection sets, so that no argument can override them. */
export function withoutFixedParameters(tool: HttpTool, connection: Connection): HttpTool {
  const fixed = tool.operation.parameters.filter((parameter) => isFixed(parameter, connection));
  if (fixed.length === 0) return tool;
  const parameters = tool.operation.parameters.filter((parameter) => !fixed.includes(parameter));
  const inputSchema = fixed.reduce(
    (schema, parameter) => withoutSupplied(schema, [parameter.in, parameter.name]),
    tool.inputSchema,
  );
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

/** S3 reads "%2F" as "/", so a bucket's name could otherwise reach an object, and another operation. */
export function withS3Segments(tool: HttpTool, { auth }: Connection): HttpTool {
  if (auth?.scheme !== 'aws_sigv4' || !isS3(auth.service)) return tool;
  const { path } = tool.operation;
  const isKey = ({ name }: HttpParameter): boolean =>
    /key$/i.test(name) && path.replace(/[?#].*/, '').endsWith(`{${name}}`);
  const parameters = tool.operation.parameters.map((each) =>
    each.in === 'path' && !each.reserved && !isKey(each) ? { ...each, slashless: true } : each,
  );
  return { ...tool, operation: { ...tool.operation, parameters } };
}

/** Where the spec declares an idempotency key that a receipt id fits, a call that gives none is sent with that. */
export function withDeclaredKey(tool: HttpTool): HttpTool {
  const { operation, inputSchema } = tool;
  const key = operation.parameters.find((each) => each.in === 'header' && KEY_HEADER.test(each.name));
  const found = key && argumentOf(`header.${key.name}`, inputSchema);
  if (!key || typeof found !== 'object') return tool;
  const schema = { properties: { key: found.schema }, $defs: inputSchema.$defs };
  const { format } = found.schema as JsonSchema;
  if (format === 'uuid' || argumentProblems({ inputSchema: schema }, { key: A_RECEIPT_ID }).length > 0)
    return tool;
  const parameters = operation.parameters.map((each) => (each === key ? { ...each, required: false } : each));
  return {
    ...tool,
    idempotencyHeader: key.name.toLowerCase(),
    inputSchema: withDescription(
      asOptional(inputSchema, found.path),
      found.path,
      'Leave this out: the gateway sends a key of its own.',
    ),
    operation: { ...operation, parameters },
  };
}
