import { isIPv6 } from 'node:net';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { controlCases } from '#libs/auth';
import {
  CASE_BODY_BYTES_MAX,
  CASE_ROUTES,
  type CaseOperation,
  httpStatusOf,
  Name,
  Refusal,
} from '#libs/contracts';
import { answer, bodyTextOf, type ServiceContext, setting } from '#libs/runtime';
import { commandSeedOf, publicKeyOf } from '#libs/webhooks';
import { COMMAND_KEY_ROUTE, visitOf } from './gate.js';

export const CASE_SETTINGS = { COUNTERFOIL_PUBLIC_URL: setting.httpUrl.optional() };

type Settings = Record<'COUNTERFOIL_CONTROL_URL' | 'COUNTERFOIL_SERVICE_SECRET', string> & {
  COUNTERFOIL_PUBLIC_URL?: string;
};

type CaseRoute = { Params: { id?: string; item?: string }; Querystring: Record<string, unknown> };

// Never the Host header: whoever opens a case could then tell its workers where to send their tokens.
function ownAddressOf({ socket: { localAddress = '', localPort = 0 } }: FastifyRequest): string {
  return `http://${isIPv6(localAddress) ? `[${localAddress}]` : localAddress}:${localPort}`;
}

/** Edge knows the caller and keeps a worker to its case. Control does the rest. */
export function addCaseRoutes(fastify: FastifyInstance, { settings }: ServiceContext<Settings>): void {
  const forward = controlCases(settings.COUNTERFOIL_CONTROL_URL, settings.COUNTERFOIL_SERVICE_SECRET);
  const publicUrl = settings.COUNTERFOIL_PUBLIC_URL?.replace(/\/+$/, '');

  for (const [operation, [method, path]] of Object.entries(CASE_ROUTES)) {
    fastify.route<CaseRoute>({
      method,
      url: `/v1/cases${path}`,
      bodyLimit: CASE_BODY_BYTES_MAX,
      async handler(request, reply) {
        const { params, query, headers } = request;
        const caller = visitOf(request).key;
        if (caller.work && params.id !== undefined && params.id !== caller.work.caseId)
          throw new Refusal('forbidden', 'This worker token is for another case.');
        const answered = await forward({
          v: 1,
          operation: operation as CaseOperation,
          caller,
          gatewayUrl: publicUrl ?? ownAddressOf(request),
          caseId: params.id,
          item: params.item,
          query,
          body: bodyTextOf(request),
          ifMatch: headers['if-match'],
          idempotencyKey: headers['idempotency-key'] as string | undefined,
        });
        void reply.header('cache-control', 'no-store');
        if ('error' in answered) {
          answer(reply, httpStatusOf(answered.error.code), JSON.stringify(answered), answered.error);
        } else {
          if (answered.etag) void reply.header('etag', answered.etag);
          answer(reply, answered.status, answered.body);
        }
        return reply;
      },
    });
  }

  // Any name has a key, so this tells nobody which workspaces exist.
  fastify.get<{ Params: { ws: string } }>(COMMAND_KEY_ROUTE, ({ params: { ws } }) => {
    if (!Name.safeParse(ws).success) throw new Refusal('not_found', 'No workspace can have this name.');
    return publicKeyOf(commandSeedOf(settings.COUNTERFOIL_SERVICE_SECRET, ws));
  });
}
