import { schemaProblem } from '#libs/arguments';
import { type Connection, type JsonSchema, msOf, Name, type Tool, TOOL_ID_LENGTH_MAX } from '#libs/contracts';
import { isJsonObject } from '#libs/json';
import { lockFileOf } from '#libs/lock';
import { lockKeys } from '../schema/federated.js';
import { Overlay } from '../schema/overlay.js';
import type { Written } from '../targets/target.js';
import { type Entered, namesOf, withOverlays } from '../tools.js';
import { didYouMean } from '../words.js';
import type { Place } from '../yaml/place.js';
import { draftOf } from '../yaml/shape.js';
import { readLock, type Reviewed } from './read.js';

/** The tools of a connection's lock file, with their overlays. Sets the connection's `lock`. */
export function lockedTools(connection: Connection, { place, sources, report }: Written): Tool[] | undefined {
  const { name } = connection;
  if (!Name.safeParse(name).success) return undefined;
  const every = lockKeys.drift_check.safeParse(place.at('drift_check').value).data ?? '1h';
  connection.lock = every === 'off' ? {} : { checkEveryMs: msOf(every) };
  const lock = readLock(sources, name, report);
  if (lock === 'invalid') return undefined;
  if (lock === 'absent') {
    place.warn(
      `has no tools until ${lockFileOf(name)} is written; run "counterfoil connectors introspect DIR ${name}"`,
    );
    return [];
  }
  connection.lock.tools = lock.entries.map(({ tool }) => tool);

  const overlays = place.at('tools');
  const names = lock.entries.map(({ tool }) => tool.name);
  for (const key of overlays.keys.filter((each) => !names.includes(each)))
    overlays.keyOf(key).problem(`${lockFileOf(name)} has no tool "${key}"${didYouMean(key, names)}`);
  const entered = lock.entries.flatMap(
    (each) => enteredOf(connection, each, overlays.at(each.tool.name)) ?? [],
  );
  // A client checks structured content against the output schema, which a narrowed answer may not fit.
  return withOverlays(connection, place, entered).map(({ outputSchema, ...tool }) =>
    tool.response || !outputSchema ? tool : { ...tool, outputSchema },
  );
}

function enteredOf(connection: Connection, reviewed: Reviewed, entry: Place): Entered | undefined {
  const { tool: locked, treatAs, isLate, place } = reviewed;
  const { name: upstreamName, title, description = title ?? '', annotations } = locked;
  const names = namesOf(connection, draftOf(entry, Overlay).name ?? upstreamName);
  if (names.id.length > TOOL_ID_LENGTH_MAX) entry.at('name').problem('makes too long an identity');

  const inputSchema = listable(locked.inputSchema);
  if (typeof inputSchema === 'string') {
    place.at('input_schema').warn(`${inputSchema}, so ${names.id} is left out; mend the schema here`);
    return undefined;
  }
  const outputSchema = locked.outputSchema && listable(locked.outputSchema);
  if (typeof outputSchema === 'string')
    place.at('output_schema').warn(`${outputSchema}, so ${names.id} is listed without it`);
  const tool: Tool = {
    ...names,
    upstreamName,
    ...(title !== undefined && { title }),
    description,
    tags: [],
    inputSchema,
    ...(typeof outputSchema === 'object' && { outputSchema }),
    ...(annotations && { annotations: wellTyped(annotations) }),
    readOnly: treatAs === 'read',
    destructive: treatAs === 'destructive',
    ...(isLate && { late: true }),
  };
  return { tool, entry };
}

/** The schema as clients will take it, or why they would not. Some drop a whole list for one bad schema. */
function listable(written: JsonSchema): JsonSchema | string {
  // Go writes what is absent as null, and PHP an empty object as a list.
  const isVoid = (key: string, value: unknown): boolean =>
    ['properties', 'required'].includes(key) &&
    (value === null || (key === 'properties' && JSON.stringify(value) === '[]'));
  const given = Object.fromEntries(Object.entries(written).filter(([key, value]) => !isVoid(key, value)));
  const { type = 'object', properties, required = [] } = given;
  if (![type].flat().includes('object')) return 'it does not describe an object';
  if (!Array.isArray(required) || required.some((name) => typeof name !== 'string'))
    return 'its "required" is not a list of names';
  const schema: JsonSchema = { ...given, type: 'object' };
  if (isJsonObject(properties)) {
    const members = Object.entries(properties).map(([name, each]): [string, unknown] => [
      name,
      each === true ? {} : each === false ? { not: {} } : each,
    ]);
    if (!members.every(([, each]) => isJsonObject(each))) return 'one of its "properties" is not a schema';
    schema.properties = Object.fromEntries(members);
  }
  return schemaProblem(schema)?.replace(/^input schema/, 'it') ?? schema;
}

function wellTyped(annotations: Record<string, unknown>): Record<string, unknown> {
  const fits = ([key, value]: [string, unknown]): boolean =>
    key === 'title' ? typeof value === 'string' : !key.endsWith('Hint') || typeof value === 'boolean';
  return Object.fromEntries(Object.entries(annotations).filter(fits));
}
