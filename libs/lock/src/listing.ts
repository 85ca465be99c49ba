import { JSON_DEPTH_MAX, type Listing, TOOL_ID_LENGTH_MAX, type UpstreamTool } from '#libs/contracts';
import { approximate, isJsonObject, type Json } from '#libs/json';

const TOOL_BYTES_MAX = 256 * 1024;
/** The lock file and the snapshot each put a few levels round a tool. */
const TOOL_DEPTH_MAX = JSON_DEPTH_MAX - 8;
const NAME_SHOWN_MAX = 80;

/** Makes a listing, in order of name, of whatever a third party gave as its tools. One bad tool costs only itself. */
export function listingOf(connection: string, given: Json[]): Listing {
  const tools = new Map<string, UpstreamTool>();
  const skipped: Listing['skipped'] = [];
  for (const each of given) {
    const tool = toolOf(connection, each);
    if (typeof tool !== 'string' && !tools.has(tool.name)) tools.set(tool.name, tool);
    else {
      const name = isJsonObject(each) && typeof each.name === 'string' ? each.name : '';
      const reason = typeof tool === 'string' ? tool : 'an earlier tool has the same name';
      skipped.push({ name: name.slice(0, NAME_SHOWN_MAX).toWellFormed(), reason });
    }
  }
  return { tools: [...tools.values()].sort(byName), skipped };
}

export function byName(one: { name: string }, other: { name: string }): number {
  return one.name < other.name ? -1 : 1;
}

/** Why `name` cannot be part of a tool's identity, if it cannot. */
export function nameFault(connection: string, name: string): string | undefined {
  if (name === '') return 'it has no name';
  if (/[\p{C}\p{Zl}\p{Zp}]/u.test(name)) return 'its name holds a character that does not print';
  const isLong = connection.length + 1 + name.length > TOOL_ID_LENGTH_MAX;
  return isLong ? `its identity would be longer than ${TOOL_ID_LENGTH_MAX} characters` : undefined;
}

function toolOf(connection: string, given: Json): UpstreamTool | string {
  if (!isJsonObject(given) || typeof given.name !== 'string') return 'it has no name';
  const { name, title, description, outputSchema, annotations } = given;
  const inputSchema = given.inputSchema ?? { type: 'object' };
  if (!isJsonObject(inputSchema)) return 'its input schema is not an object';
  const tool = {
    name,
    ...(typeof title === 'string' && { title }),
    ...(typeof description === 'string' && { description }),
    inputSchema,
    ...(isJsonObject(outputSchema) && { outputSchema }),
    ...(isJsonObject(annotations) && { annotations }),
  };
  const text = JSON.stringify(approximate(tool));
  if (Buffer.byteLength(text) > TOOL_BYTES_MAX) return `it is larger than ${TOOL_BYTES_MAX / 1024} KiB`;
  if (depthOf(tool) > TOOL_DEPTH_MAX) return `it is nested more than ${TOOL_DEPTH_MAX} levels deep`;
  if (/[{,]"__proto__":/.test(text)) return 'it has a key "__proto__"';
  return nameFault(connection, name) ?? (JSON.parse(text) as UpstreamTool);
}

function depthOf(value: Json): number {
  if (!Array.isArray(value) && !isJsonObject(value)) return 0;
  return 1 + Object.values<Json>(value).reduce<number>((most, each) => Math.max(most, depthOf(each)), 0);
}
