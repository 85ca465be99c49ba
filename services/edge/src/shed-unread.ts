import type { IncomingMessage } from 'node:http';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { LRUCache } from 'lru-cache';
import { paced } from '#libs/async';
import {
  httpStatusOf,
  type KeyRecord,
  ModelEndpoint,
  oncePer,
  type StreamName,
  WORKER_CREDENTIAL_HEADER,
} from '#libs/contracts';
import { type IntakeDeps, OVERLOADED, type Shedder } from '#libs/intake';
import { dialectOf, ENDPOINT_PATHS, errorReply } from '#libs/llm';
import { answer, type EarlyAnswer, requestIdOf } from '#libs/runtime';

const STATUS = httpStatusOf(OVERLOADED.code);
/** As long as a key is remembered. */
const FLOODER_KNOWN_MS = 500;

interface Shedding {
  route: string;
  streams?: StreamName[];
  headers: object;
  body: string;
}

// Each answer invites another request. Unpaced, those would leave no turns for the calls that were taken.
const inTurn = paced(512, 16_384);

const TOOL_CALL = {
  headers: { 'content-type': 'application/json; charset=utf-8', 'retry-after': '1' },
  body: JSON.stringify({ error: OVERLOADED }),
};
const SHEDDINGS: Shedding[] = [
  { route: '/mcp', ...TOOL_CALL },
  { route: '/v1/tools/*', ...TOOL_CALL },
  ...ModelEndpoint.options.map((endpoint): Shedding => {
    const { headers, body } = errorReply(dialectOf(endpoint), OVERLOADED);
    return { route: ENDPOINT_PATHS[endpoint], streams: ['model-calls'], headers, body: body.toString() };
  }),
];

const floodersOf = oncePer<Shedder, LRUCache<string, { shedding: Shedding; sheds: () => boolean }>>(
  () => new LRUCache({ max: 1000, ttl: FLOODER_KNOWN_MS }),
);

/** Sheds a flooding workspace's call by its headers alone. If so, gives a promise of the answer's sending. */
export function shedUnread(
  { shedder, backlogAgeMs }: IntakeDeps,
  { workspace, partition }: KeyRecord,
  { raw, routeOptions, originalUrl }: FastifyRequest,
  reply: FastifyReply,
): Promise<void> | undefined {
  if (!shedder.isSqueezed || !isCall(raw)) return undefined;
  const shedding = SHEDDINGS.find(({ route }) => route === routeOptions.url);
  if (!shedding) return undefined;
  const sheds = (): boolean =>
    shedder.shedsUnread(workspace, () => backlogAgeMs(partition, shedding.streams));
  if (!sheds()) return undefined;
  // A page needs the CORS headers, which only this path gives.
  if (raw.headers.origin === undefined)
    floodersOf(shedder).set(senderOf(raw, originalUrl), { shedding, sheds });
  return new Promise((sent) =>
    inTurn(() => {
      answer(reply.headers(shedding.headers), STATUS, shedding.body, OVERLOADED);
      sent();
    }),
  );
}

/** Sheds a call like one that was just shed unread, without routing it or looking up its key again. */
export function shedAgain(shedder: Shedder, count: (route: string, ms: number) => void): EarlyAnswer {
  return (request, response) => {
    const known = shedder.isSqueezed && isCall(request) && floodersOf(shedder).get(senderOf(request));
    if (!known || !known.sheds()) return false;
    const { route, headers, body } = known.shedding;
    const startedAt = performance.now();
    inTurn(() => {
      const own = { 'x-request-id': requestIdOf(request), 'content-length': Buffer.byteLength(body) };
      response.writeHead(STATUS, Object.assign(own, headers)).end(body);
      count(route, performance.now() - startedAt);
    });
    return true;
  };
}

/** A 2025 client does not say in a header what it asks for. */
function isCall({ method, headers }: IncomingMessage): boolean {
  return method === 'POST' && (headers['mcp-method'] ?? 'tools/call') === 'tools/call';
}

/** All that decides a request's route and workspace, and whether it is let in. */
function senderOf({ headers, url: asked }: IncomingMessage, url = asked): string {
  const credentials = [headers.authorization, headers['x-api-key'], headers[WORKER_CREDENTIAL_HEADER]];
  return [url, headers.host, headers.origin, ...credentials].join('\n');
}
