import { CALL_VARIABLES } from '#libs/admission';
import { type Connection, microUsdOf, msOf, type Tool, TOOL_ID_LENGTH_MAX } from '#libs/contracts';
import { listedNameOf } from '#libs/route';
import { argumentOf } from './argument-path.js';
import { withEffect } from './effects.js';
import { checkExpression } from './expressions.js';
import { withDeclaredKey, withoutFixedParameters, withS3Segments } from './fixed-parameters.js';
import { graphqlToolOf } from './graphql.js';
import { withRequired } from './require.js';
import { withResponseView } from './response-view.js';
import { withDescription } from './schema-edits.js';
import { Overlay } from './schema/overlay.js';
import { isGraphql, mendOf, type Selection } from './selection.js';
import type { Spec } from './specs.js';
import { checkSharedLines, withWithheld } from './withhold.js';
import type { Place } from './yaml/place.js';
import { draftOf } from './yaml/shape.js';

/** A tool, and its entry under `tools`. */
export interface Entered {
  tool: Tool;
  entry: Place;
}

/** The tools of one connection, which is written at `place`. */
export function compileTools(connection: Connection, place: Place, spec: Spec, selection: Selection): Tool[] {
  warnOfGaps(place, spec);
  selection.check(spec);
  const imported = importedTools(connection, place, spec, selection);
  return withOverlays(connection, place, [
    ...imported,
    ...graphqlTools(connection, place.at('tools'), imported),
  ]);
}

/** Applies each tool's entry. The tools of every target go through this. */
export function withOverlays(connection: Connection, place: Place, plain: Entered[]): Tool[] {
  checkSharedLines(place, toolsOf(plain));

  // Each step sees all the tools of the one before: an effect names other tools, and a response view their effects.
  const step = (all: Entered[], change: (tool: Tool, entry: Place, siblings: Tool[]) => Tool): Entered[] => {
    const siblings = toolsOf(all);
    return all.map(({ tool, entry }) => ({ tool: change(tool, entry, siblings), entry }));
  };
  const corrected = step(plain, (tool, entry) => overlaid(tool, entry, place));
  const checked = step(corrected, (tool, entry, all) =>
    withEffect(tool, entry.at('effect'), connection, all),
  );
  return toolsOf(
    step(checked, (tool, entry, all) => withResponseView(tool, entry.at('response'), connection, all)),
  );
}

/** Stands in for the spec of a connection that has only GraphQL tools. */
export function noSpec(connection: Place): Spec | undefined {
  const [spec, entries] = [connection.at('spec'), connection.at('tools')];
  if (spec.value !== undefined) return undefined;
  if (entries.keys.some((key) => isGraphql(entries.at(key)))) return { tools: [], skipped: [], problems: [] };
  spec.problem('is missing; name an OpenAPI document, or give "tools" an entry with "graphql"');
  return undefined;
}

export function checkListedNames(connections: Place, tools: Tool[]): void {
  const owners = new Map<string, string>();
  for (const { id, listedName, connection } of tools) {
    const owner = owners.get(listedName);
    if (owner === undefined) owners.set(listedName, id);
    else {
      const cause = `${owner} and ${id} would both be listed as ${listedName}; give one another "name" under "tools"`;
      connections.at(connection, 'spec').problem(cause);
    }
  }
}

function toolsOf(entered: Entered[]): Tool[] {
  return entered.map(({ tool }) => tool);
}

export function namesOf(
  { name: connection }: Connection,
  name: string,
): Pick<Tool, 'id' | 'listedName' | 'connection'> {
  return { id: `${connection}.${name}`, listedName: listedNameOf(connection, name), connection };
}

function importedTools(connection: Connection, place: Place, spec: Spec, selection: Selection): Entered[] {
  return spec.tools.map(({ name, operationId, ...described }) => {
    const tool = { ...namesOf(connection, name), ...described };
    const { id, operation } = tool;
    if (id.length > TOOL_ID_LENGTH_MAX) {
      const cause = `${operation.method} ${operation.path} would have an identity of ${id.length} characters`;
      place.at('spec').problem(`${cause}, and the limit is ${TOOL_ID_LENGTH_MAX}; give it a shorter "name"`);
    }
    const unfixed = withS3Segments(withoutFixedParameters(tool, connection), connection);
    return { tool: withDeclaredKey(unfixed), entry: selection.entryOf(operation) };
  });
}

function graphqlTools(connection: Connection, entries: Place, imported: Entered[]): Entered[] {
  const ids = new Set(imported.map(({ tool }) => tool.id));
  return entries.keys.flatMap((key) => {
    const entry = entries.at(key);
    if (!isGraphql(entry)) return [];
    const { name = key } = draftOf(entry, Overlay);
    const names = namesOf(connection, name);
    const fault = Overlay.shape.name.safeParse(name).error?.issues[0]?.message;
    const described = graphqlToolOf(name, entry, connection);
    if (fault) entries.keyOf(key).problem(`this name cannot be used; ${fault}`);
    else if (ids.has(names.id)) entries.keyOf(key).problem(`there is already a tool ${names.id}`);
    else if (described) {
      ids.add(names.id);
      return { tool: { ...names, ...described }, entry };
    }
    return [];
  });
}

function overlaid(plain: Tool, entry: Place, connection: Place): Tool {
  if (entry.value === undefined) return withWithheld(plain, entry, connection);
  const {
    description = plain.description,
    destructive,
    read_only,
    require = [],
    dedupe,
    keywords,
    price_usd: price,
  } = draftOf(entry, Overlay);
  const described = withDescriptions(plain, entry.at('arguments'));
  const tool = withWithheld(withRequired(described, entry.at('require'), require), entry, connection);
  checkExpression(entry.at('dedupe', 'by'), CALL_VARIABLES, [tool]);
  if (read_only && destructive)
    entry.at('read_only').problem('a tool cannot be both read-only and destructive');
  else if (read_only && tool.operation?.method === 'DELETE')
    entry.at('read_only').problem('a DELETE cannot be read-only');
  return {
    ...tool,
    description,
    ...(keywords && { keywords }),
    ...(price && { priceMicroUsd: microUsdOf(price) }),
    ...(dedupe && { dedupe: { by: dedupe.by, windowMs: msOf(dedupe.window) } }),
    // A read may be sent twice, so a GET that is marked destructive stops being one.
    readOnly: read_only ?? (tool.readOnly && !destructive),
    destructive: destructive ?? (tool.destructive && !read_only),
  };
}

function withDescriptions(tool: Tool, place: Place): Tool {
  let { inputSchema } = tool;
  for (const written of place.keys) {
    const [found, { value }] = [argumentOf(written, inputSchema), place.at(written)];
    if (typeof found === 'string') place.keyOf(written).problem(found);
    else if (typeof value === 'string') inputSchema = withDescription(inputSchema, found.path, value);
  }
  return { ...tool, inputSchema };
}

function warnOfGaps(connection: Place, { tools, skipped }: Spec): void {
  const [place, [first]] = [connection.at('spec'), skipped];
  if (first) {
    const count = `${skipped.length} of ${skipped.length + tools.length} operations skipped`;
    place.warn(
      `${count}, such as ${first.method} ${first.path}${mendOf(first)}; "counterfoil openapi-tools" gives the reasons`,
    );
  } else if (tools.length === 0 && place.value !== undefined) {
    const isNarrowed = connection.at('operations').value !== undefined;
    place.warn(isNarrowed ? '"operations" leaves none of its operations' : 'the spec has no operations');
  }
}
