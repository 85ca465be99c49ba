import { type Json, type JsonObject, stringifyJson } from '#libs/json';
import { ask, countdown } from './ask.js';
import type { Link } from './post.js';
import { refusalOf } from './refusal.js';
import { closeSession, openSession, type Session } from './session.js';

const PAGES_MAX = 1000;

interface Bounds {
  timeoutMs: number;
  toolsMax: number;
  bytesMax: number;
}

/** Every page of a server's tools, in a session of its own, or why they cannot all be had. */
export async function listTools(link: Link, bounds: Bounds): Promise<Json[] | string> {
  const leftMs = countdown(bounds.timeoutMs);
  let session = await openSession(link, leftMs);
  if (session.kind === 'answered' && session.renewed) session = await openSession(link, leftMs);
  if (session.kind !== 'session') {
    const isMisplaced = session.kind === 'answered' && [404, 405].includes(session.status);
    return refusalOf(session) + (isMisplaced ? '; "url" must be a Streamable HTTP endpoint' : '');
  }
  try {
    return await walk(link, session, leftMs, bounds);
  } finally {
    await closeSession(link, session);
  }
}

async function walk(
  link: Link,
  session: Session,
  leftMs: () => number,
  bounds: Bounds,
): Promise<Json[] | string> {
  const { toolsMax, bytesMax, timeoutMs } = bounds;
  let tools: Json[] = [];
  const cursors = new Set<string>();
  for (let params: JsonObject = {}, bytes = 0; cursors.size < PAGES_MAX;) {
    const posted = await ask(link, session, { method: 'tools/list', params }, leftMs);
    if (posted.kind !== 'answered' || !posted.value)
      return leftMs() <= 1
        ? `the server took longer than ${timeoutMs} ms to list its tools`
        : refusalOf(posted);
    const { tools: page, nextCursor: cursor } = posted.value;
    if (!Array.isArray(page)) return 'the server\'s answer to tools/list has no "tools"';
    tools = tools.concat(page);
    bytes += Buffer.byteLength(stringifyJson(posted.value));
    if (tools.length > toolsMax) return `the server lists more than ${toolsMax} tools`;
    if (bytes > bytesMax) return `the server's list is larger than ${bytesMax / 2 ** 20} MiB`;
    // An empty string is a cursor too.
    if (typeof cursor !== 'string') return tools;
    if (cursors.has(cursor)) return 'the server gave the same cursor twice, so its list would never end';
    cursors.add(cursor);
    params = { cursor };
  }
  return `the server's list has more than ${PAGES_MAX} pages`;
}
