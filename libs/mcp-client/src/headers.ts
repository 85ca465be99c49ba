import type { JsonSchema } from '#libs/contracts';
import { ExactNumber, isJsonObject, type Json } from '#libs/json';

const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;

/** The `Mcp-Param-*` headers that a schema's `x-mcp-header` properties ask for. */
export function paramHeadersOf({ properties }: JsonSchema, args: Json | undefined): Record<string, string> {
  const headers: Record<string, string> = {};
  if (!isJsonObject(properties) || !isJsonObject(args)) return headers;
  for (const [key, schema] of Object.entries(properties)) {
    if (!isJsonObject(schema) || !Object.hasOwn(args, key)) continue;
    const [name, value] = [schema['x-mcp-header'], args[key]];
    const isScalar = value instanceof ExactNumber || (value !== undefined && typeof value !== 'object');
    if (!isScalar) Object.assign(headers, paramHeadersOf(schema, value));
    else if (typeof name === 'string' && TOKEN.test(name))
      headers[`mcp-param-${name.toLowerCase()}`] = encodeHeader(String(value));
  }
  return headers;
}

/** Base64 carries what a header would mangle, and what would be mistaken for it. */
export function encodeHeader(value: string): string {
  const isPlain = /^[!-~]([ -~]*[!-~])?$/.test(value) && !/^=\?base64\?.*\?=$/.test(value);
  return isPlain ? value : `=?base64?${Buffer.from(value).toString('base64')}?=`;
}
