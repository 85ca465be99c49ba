import assert from 'node:assert/strict';
import { type Connection, oncePer, type Snapshot, type Tool } from '#libs/contracts';

const indexOf = oncePer((snapshot: Snapshot) => ({
  // An identity has a dot and a listed name has none, so they share a map.
  tools: new Map(
    snapshot.tools.flatMap((tool) => [[tool.id, tool] as const, [tool.listedName, tool] as const]),
  ),
  connections: new Map(snapshot.connections.map((connection) => [connection.name, connection])),
}));

/** Finds a tool by its identity or its listed name. */
export function toolOf(snapshot: Snapshot, name: string): Tool | undefined {
  return indexOf(snapshot).tools.get(name);
}

export function connectionOf(snapshot: Snapshot, tool: Tool): Connection {
  const connection = indexOf(snapshot).connections.get(tool.connection);
  assert(connection, 'a tool names a connection that its snapshot lacks');
  return connection;
}
