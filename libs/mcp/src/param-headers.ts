import { type JsonSchema, type ListedTool, oncePer } from '#libs/contracts';
import { ExactNumber, isJsonObject, type Json, type JsonObject } from '#libs/json';
import { decodeHeader, type RequestHeaders } from './headers.js';
import { memberOf, RpcError } from './message.js';

interface Mirrored {
  header: string;
  path: string[];
}

const mirroredIn = oncePer((schema: JsonSchema) => under(schema, []));

function under({ properties }: JsonSchema, above: string[]): Mirrored[] {
  return Object.entries(isJsonObject(properties) ? properties : {}).flatMap(([name, schema]) => {
    if (!isJsonObject(schema)) return [];
    const [path, header] = [[...above, name], schema['x-mcp-header']];
    return typeof header === 'string' ? [{ header: `Mcp-Param-${header}`, path }] : under(schema, path);
  });
}

/** A modern client repeats in a header each argument that is marked `x-mcp-header`, for proxies to route on. */
export function paramHeaderFault(
  tool: ListedTool,
  args: JsonObject,
  headers: RequestHeaders,
): RpcError | undefined {
  for (const { header, path } of mirroredIn(tool.inputSchema)) {
    const sent = headers[header.toLowerCase()]?.toString();
    const value = memberOf(args, ...path) ?? undefined;
    if (sent === undefined ? !needsHeader(value) : isSame(decodeHeader(sent), value)) continue;
    const fault = sent === undefined ? 'is missing' : `does not match the argument ${path.join('.')}`;
    return new RpcError(400, 'header_mismatch', `The ${header} header ${fault}.`);
  }
  return undefined;
}

// Clients leave out an integer that a double cannot hold. Any other kind of value fails the tool's schema.
function needsHeader(value: Json | undefined): boolean {
  return value !== undefined && typeof value !== 'object';
}

function isSame(sent: string | undefined, value: Json | undefined): boolean {
  if (sent === undefined) return false;
  if (typeof value === 'number') return /^-?\d+(?:\.\d+)?$/.test(sent) && Number(sent) === value;
  if (value instanceof ExactNumber) return sent === value.text || sent === value.text.replace(/\.0+$/, '');
  return typeof value === 'boolean' ? sent === String(value) : sent === value;
}
