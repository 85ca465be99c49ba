import { CALL_VARIABLES } from '#libs/admission';
import { type Connection, microUsdOf, type Tool, TOOL_ID_LENGTH_MAX } from '#libs/contracts';
import { listedNameOf } from '#libs/route';
import { msOf } from './duration.js';
import { withEffect } from './effects.js';
import { checkExpression } from './expressions.js';
import { withoutFixedParameters } from './fixed-parameters.js';
import { withRequired } from './require.js';
import { Overlay } from './schema/overlay.js';
import type { Spec } from './specs.js';
import { didYouMean } from './words.js';
import type { Place } from './yaml/place.js';
import { draftOf } from './yaml/shape.js';

/** The tools of one connection, which is written at `place`. */
export function compileTools(connection: Connection, place: Place, spec: Spec): Tool[] {
  warnOfGaps(place.at('spec'), spec);
  checkOverlaidNames(place.at('tools'), spec);
  const tools = spec.tools.map(
    ({ name, description, tags, inputSchema, readOnly, destructive, operation }) => {
      const id = `${connection.name}.${name}`;
      if (id.length > TOOL_ID_LENGTH_MAX) {
        const cause = `${operation.method} ${operation.path} would have an identity of ${id.length} characters`;
        place.at('spec').problem(`${cause}, and the limit is ${TOOL_ID_LENGTH_MAX}; shorten its operationId`);
      }
      const names = { id, listedName: listedNameOf(connection.name, name), connection: connection.name };
      const tool = { ...names, description, tags, inputSchema, readOnly, destructive, operation };
      return overlaid(withoutFixedParameters(tool, connection), place.at('tools', name));
    },
  );
  // Last, since an effect names other tools, whose overlays may have made them reads.
  return tools.map((tool) =>
    withEffect(
      tool,
      place.at('tools', tool.id.slice(connection.name.length + 1), 'effect'),
      connection,
      tools,
    ),
  );
}

export function checkListedNames(connections: Place, tools: Tool[]): void {
  const owners = new Map<string, string>();
  for (const { id, listedName, connection } of tools) {
    const owner = owners.get(listedName);
    if (owner === undefined) owners.set(listedName, id);
    else {
      const cause = `${owner} and ${id} would both be listed as ${listedName}; rename one operationId`;
      connections.at(connection, 'spec').problem(cause);
    }
  }
}

function overlaid(tool: Tool, place: Place): Tool {
  if (place.value === undefined) return tool;
  const {
    description = tool.description,
    destructive,
    read_only,
    require = [],
    dedupe,
    price_usd: price,
  } = draftOf(place, Overlay);
  checkExpression(place.at('dedupe', 'by'), CALL_VARIABLES, [tool]);
  if (read_only && destructive)
    place.at('read_only').problem('a tool cannot be both read-only and destructive');
  else if (read_only && tool.operation.method === 'DELETE')
    place.at('read_only').problem('a DELETE cannot be read-only');
  return {
    ...withRequired(tool, place.at('require'), require),
    description,
    ...(price && { priceMicroUsd: microUsdOf(price) }),
    ...(dedupe && { dedupe: { by: dedupe.by, windowMs: msOf(dedupe.window) } }),
    // A read may be sent twice, so a GET that is marked destructive stops being one.
    readOnly: read_only ?? (tool.readOnly && !destructive),
    destructive: destructive ?? (tool.destructive && !read_only),
  };
}

function checkOverlaidNames(overlays: Place, { tools, skipped }: Spec): void {
  const names = new Set(tools.map(({ name }) => name));
  for (const name of overlays.keys.filter((key) => !names.has(key))) {
    const reason = skipped.find((each) => each.name === name)?.reason;
    const cause = reason
      ? `operation "${name}" was skipped: ${reason}`
      : `the spec has no operation "${name}"${didYouMean(name, names)}`;
    overlays.keyOf(name).problem(cause);
  }
}

function warnOfGaps(place: Place, { tools, skipped }: Spec): void {
  const [first] = skipped;
  if (first) {
    const count = `${skipped.length} of ${skipped.length + tools.length} operations skipped`;
    place.warn(
      `${count}, such as ${first.method} ${first.path}; "counterfoil openapi-tools" gives the reasons`,
    );
  } else if (tools.length === 0) place.warn('the spec has no operations');
}
