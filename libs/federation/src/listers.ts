import { listComposioTools } from '#libs/brokers';
import type { Listing, Target } from '#libs/contracts';
import type { Json } from '#libs/json';
import { listingOf, LOCK_BYTES_MAX, LOCKED_TOOLS_MAX } from '#libs/lock';
import { type Link, listTools } from '#libs/mcp-client';

/** Gives a connection's tools in the shape of MCP's `tools/list`, or a clause that says why it cannot. */
export type Lister = (
  link: Link,
  bounds: { timeoutMs: number; toolsMax: number; bytesMax: number },
) => Promise<Json[] | string>;

const LISTERS: Partial<Record<Target, Lister>> = {
  mcp_remote: listTools,
  catalog_remote: listComposioTools,
};

/** Asks the third party of a connection that has a lock what tools it has now. */
export async function introspect(
  link: Link,
  timeoutMs = link.connection.timeoutMs,
): Promise<Listing | string> {
  const { name, target } = link.connection;
  const bounds = { timeoutMs, toolsMax: LOCKED_TOOLS_MAX, bytesMax: LOCK_BYTES_MAX / 2 };
  const given = (await LISTERS[target]?.(link, bounds)) ?? `${name} has no tools to list`;
  return typeof given === 'string' ? given : listingOf(name, given);
}
