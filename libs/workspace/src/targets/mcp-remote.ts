import type { Connection } from '#libs/contracts';
import { compileConnection } from '../connections.js';
import { lockedTools } from '../lock/tools.js';
import { McpRemoteConnection } from '../schema/mcp-remote.js';
import { baseUrlOf } from '../base-url.js';
import { looksLikeCredential } from '../words.js';
import type { Place } from '../yaml/place.js';
import { draftOf } from '../yaml/shape.js';
import type { CompileTarget } from './target.js';

const PROTOCOL_HEADER = /^(accept|last-event-id|mcp-.*)$/i;

export const compileMcpRemote: CompileTarget = (written) => {
  const { name, place } = written;
  const { url, auth, allow_private, timeout, headers, webhook } = draftOf(place, McpRemoteConnection);
  const shared = { auth, allow_private, timeout, headers, webhook };
  for (const header of Object.keys(headers ?? {}).filter((each) => PROTOCOL_HEADER.test(each)))
    place.at('headers').keyOf(header).problem(`the gateway sets "${header.toLowerCase()}" itself`);
  // An endpoint may have a query, and its last slash counts. The rest is checked as a base URL is.
  const isUsable = baseUrlOf(place.at('url'), { ...shared, base_url: url?.replace(/\?[^#]*/, '') }) !== '';
  const connection: Connection = {
    ...compileConnection(name, place, shared),
    target: 'mcp_remote',
    tier: 'federated',
    baseUrl: url !== undefined && isUsable ? endpointOf(place.at('url'), new URL(url)) : '',
  };
  return { connection, tools: lockedTools(connection, written) };
};

function endpointOf(place: Place, { origin, pathname, search, searchParams }: URL): string {
  if ([...searchParams.values()].some(looksLikeCredential))
    place.warn('its query is stored in the clear; for an API key use "auth" with "scheme: query"');
  return origin + pathname + search;
}
