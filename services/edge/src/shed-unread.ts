import type { FastifyReply, FastifyRequest } from 'fastify';
import { paced } from '#libs/async';
import { httpStatusOf, type KeyRecord, ModelEndpoint, type StreamName } from '#libs/contracts';
import { type IntakeDeps, OVERLOADED } from '#libs/intake';
import { dialectOf, ENDPOINT_PATHS, errorReply } from '#libs/llm';
import { answer } from '#libs/runtime';

interface Shedding {
  streams?: StreamName[];
  headers: object;
  body: string;
}

// Each answer invites another request. Unpaced, those would leave no turns for the calls that were taken.
const inTurn = paced(512, 16_384);

const TOOL_CALL: Shedding = { headers: {}, body: JSON.stringify({ error: OVERLOADED }) };
const CALL_ROUTES = new Map<string | undefined, Shedding>([
  ['/mcp', TOOL_CALL],
  ['/v1/tools/*', TOOL_CALL],
  ...ModelEndpoint.options.map((endpoint): [string, Shedding] => {
    const { headers, body } = errorReply(dialectOf(endpoint), OVERLOADED);
    return [ENDPOINT_PATHS[endpoint], { streams: ['model-calls'], headers, body: body.toString() }];
  }),
]);

/** Sheds a flooding workspace's call by its headers alone. If so, gives a promise of the answer's sending. */
export function shedUnread(
  { shedder, backlogAgeMs }: IntakeDeps,
  { workspace, partition }: KeyRecord,
  { method, routeOptions, headers }: FastifyRequest,
  reply: FastifyReply,
): Promise<void> | undefined {
  const shedding = CALL_ROUTES.get(routeOptions.url);
  // A 2025 client does not say in a header what it asks for.
  if (!shedding || method !== 'POST' || (headers['mcp-method'] ?? 'tools/call') !== 'tools/call')
    return undefined;
  if (!shedder.shedsUnread(workspace, () => backlogAgeMs(partition, shedding.streams))) return undefined;
  return new Promise((sent) =>
    inTurn(() => {
      answer(reply.headers(shedding.headers), httpStatusOf(OVERLOADED.code), shedding.body, OVERLOADED);
      sent();
    }),
  );
}
