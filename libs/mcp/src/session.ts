import { randomUUID } from 'node:crypto';
import type { Session } from '#libs/contracts';
import type { McpBackend } from './backend.js';
import type { RequestHeaders } from './headers.js';
import { digestOf } from './list.js';
import { RpcError } from './message.js';

export const SESSION_HEADER = 'mcp-session-id';

export async function openSession(backend: McpBackend): Promise<string> {
  const id = randomUUID();
  await backend.openSession(id, { format: 1, listed: digestOf((await backend.listTools()).tools) });
  return id;
}

export function sessionIdIn(headers: RequestHeaders): string | undefined {
  const id = headers[SESSION_HEADER]?.toString();
  return id === '' ? undefined : id;
}

/** Another key's session gets the same answer as one that never was. */
export async function requireSession(
  backend: McpBackend,
  id: string,
  change?: Partial<Session>,
): Promise<Session> {
  const session = await backend.useSession(id, change);
  if (!session) throw noSuchSession();
  return session;
}

export async function endSession(backend: McpBackend, id: string): Promise<void> {
  if (!(await backend.endSession(id))) throw noSuchSession();
}

function noSuchSession(): RpcError {
  return new RpcError(404, 'invalid_request', 'There is no such session. Send "initialize" to open another.');
}
