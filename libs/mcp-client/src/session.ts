import { isJsonObject, type JsonObject } from '#libs/json';
import { CAPABILITIES, LEGACY_VERSIONS, MODERN_VERSIONS, VERSION } from '#libs/mcp';
import { encodeHeader } from './headers.js';
import { type Link, type Post, post, type Posted, type Reply } from './post.js';

const CLIENT = { name: 'counterfoil', version: '1' };
const FAREWELL_MS = 2000;

/** What a handshake settled. It holds no credential. */
export interface Session {
  kind: 'session';
  era: 'legacy' | 'modern';
  version?: string;
  id?: string;
  path?: string;
}

export interface Request {
  method: string;
  params: JsonObject;
  /** Sent in the modern era only. */
  headers?: Record<string, string>;
  wantsProgress?: boolean;
}

let lastId = 0;

/** A request as the session's era writes it, under a new id. */
export function written(
  session: Session,
  request: Request,
): Pick<Post, 'path' | 'headers' | 'message'> & { awaited: number } {
  const { method, params } = request;
  const id = ++lastId;
  const isModern = session.era === 'modern';
  const meta = {
    ...(request.wantsProgress && { progressToken: id }),
    ...(isModern && {
      [VERSION]: session.version,
      [CAPABILITIES]: {},
      'io.modelcontextprotocol/clientInfo': CLIENT,
    }),
  };
  const { path, headers } = within(session);
  if (isModern) {
    Object.assign(headers, request.headers, { 'mcp-method': method });
    if (typeof params.name === 'string') headers['mcp-name'] = encodeHeader(params.name);
  }
  const _meta = Object.keys(meta).length > 0 ? meta : undefined;
  return { path, headers, message: { id, method, params: { ...params, _meta } }, awaited: id };
}

/** What every HTTP request of a session carries. */
export function within({ version, id, path }: Session): Pick<Post, 'path' | 'headers'> {
  return {
    path,
    headers: { ...(version && { 'mcp-protocol-version': version }), ...(id && { 'mcp-session-id': id }) },
  };
}

/** Tries the modern era, and then `initialize`. Gives the exchange that stopped it, if one did. */
export async function openSession(link: Link, leftMs: () => number): Promise<Session | Posted> {
  const ask = (session: Session, method: string, params: JsonObject): Promise<Posted> =>
    post(link, { ...written(session, { method, params }), timeoutMs: leftMs(), isHarmless: true });

  const modern: Session = { kind: 'session', era: 'modern', version: MODERN_VERSIONS[0] };
  const found = await ask(modern, 'server/discover', {});
  // Servers of 2025 refuse an unknown method in every way, but these say nothing of the era.
  if (found.kind === 'not_sent' || (found.kind === 'answered' && [401, 429].includes(found.status)))
    return found;
  if (found.kind === 'answered') {
    const versions = found.value?.supportedVersions;
    if (Array.isArray(versions) && versions.some((each) => each === modern.version))
      return { ...modern, path: found.path };
  } else if (leftMs() <= 1) return found;

  const offer = { protocolVersion: LEGACY_VERSIONS[0] ?? '', capabilities: {}, clientInfo: CLIENT };
  const opened = await ask({ kind: 'session', era: 'legacy' }, 'initialize', offer);
  if (opened.kind !== 'answered' || !isJsonObject(opened.value)) return opened;
  const version = LEGACY_VERSIONS.find((each) => each === opened.value?.protocolVersion);
  if (!version)
    return { kind: 'unknown', reason: 'the server speaks no version of MCP that the gateway does' };
  const session: Session = {
    kind: 'session',
    era: 'legacy',
    version,
    id: opened.sessionId,
    path: opened.path,
  };
  const message = { method: 'notifications/initialized' };
  const told = await post(link, { ...within(session), message, timeoutMs: leftMs() });
  return told.kind === 'answered' ? session : told;
}

export async function closeSession(link: Link, session: Session): Promise<void> {
  if (session.id) await post(link, { ...within(session), method: 'DELETE', timeoutMs: FAREWELL_MS });
}

/** Whether the server turned a request away unread, because it no longer knows the session or its version. */
export async function isStale(
  link: Link,
  session: Session,
  posted: Posted,
  leftMs: () => number,
): Promise<boolean> {
  if (!isTurnedAway(posted)) return false;
  if (posted.status === 404 && session.id !== undefined) return true;
  // Many servers say 400 for a lost session, but so may a tool that has run. Only the first refuses a list too.
  const probe = written(session, { method: 'tools/list', params: {} });
  return isTurnedAway(await post(link, { ...probe, timeoutMs: leftMs() }));
}

function isTurnedAway(posted: Posted): posted is Reply {
  return posted.kind === 'answered' && !posted.value && [400, 404].includes(posted.status);
}
