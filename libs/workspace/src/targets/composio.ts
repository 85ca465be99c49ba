import type { ComposioRef, Connection, Tool } from '#libs/contracts';
import { isJsonObject } from '#libs/json';
import { lockFileOf } from '#libs/lock';
import { lockedTools } from '../lock/tools.js';
import type { Written } from './target.js';

const NANGO_KEYS = ['spec', 'base_path', 'request_id', 'headers', 'allow_headers', 'idempotency'];
const PICKS_ACCOUNT = /^(connected_?accounts?(_?ids?)?|custom_auth_params|custom_connection_data)$/i;

/** The tools of the lock file, each of which must be a reviewed read. */
export function composioTools(
  connection: Connection,
  { toolkit }: ComposioRef,
  written: Written,
): Tool[] | undefined {
  const { place } = written;
  for (const key of NANGO_KEYS.filter((each) => place.keys.includes(each)))
    place.keyOf(key).problem(`"${key}" is for Nango; Composio's tools come from a lock file`);
  if (place.at('operations').value === undefined)
    place
      .at('operations')
      .problem('is missing; name the reads to take from the toolkit, such as [GITHUB_GET_*]');
  if (toolkit === 'composio')
    place
      .at('broker_ref', 'toolkit')
      .problem("Composio's own tools run other tools, on accounts that an argument picks");

  const tools = lockedTools(connection, written);
  for (const tool of tools ?? []) {
    const cause = faultOf(tool);
    if (cause) place.at('tools', tool.upstreamName ?? '').problem(`${tool.id} ${cause}`);
  }
  return tools;
}

/** Composio's word can bar a tool, but only a reviewer's can make it a read. */
function faultOf({
  connection,
  readOnly,
  annotations,
  inputSchema: { properties },
}: Tool): string | undefined {
  const leaveOut = `leave it out of "operations" and of ${lockFileOf(connection)}`;
  if (annotations?.destructiveHint === true || annotations?.readOnlyHint === false)
    return `is destructive or a write, and Composio is for reads only, with no override; ${leaveOut}`;
  if (!readOnly)
    return `counts as destructive or a write, and Composio is for reads only; if it only reads, mark it "read_only: true", or else ${leaveOut}`;
  const picking =
    isJsonObject(properties) && Object.keys(properties).find((name) => PICKS_ACCOUNT.test(name));
  return picking
    ? `has the argument ${picking}, with which an agent could pick the account; ${leaveOut}`
    : undefined;
}
