import { z } from 'zod';
import type { NangoRef, VendorRequest } from '#libs/contracts';
import type { Answer } from '#libs/egress';
import {
  answerFrom,
  type Ask,
  bodyFrom,
  type Broker,
  type BrokerFailure,
  BrokerFault,
  isPassing,
  jsonIn,
  requestTo,
} from './broker.js';

const TITLE = 'Nango';

const Connections = z.object({
  connections: z.array(
    z.object({
      connection_id: z.string(),
      provider_config_key: z.string(),
      tags: z.object({ workspace_id: z.string().optional() }).nullish(),
    }),
  ),
});
const Integration = z.object({
  data: z.object({ credentials: z.object({ client_id: z.string().nullish() }).nullish() }),
});
const Deleted = z.object({ success: z.literal(true) });
const Coded = z.strictObject({ error: z.object({ code: z.string() }) });
/** What Nango makes of a vendor that it lost. Its `url` may hold the vendor's secret. */
const Lost = z.object({ stack: z.string(), method: z.string() });

/** Nango's own errors, by status and code. It gives each of these before it calls the vendor. */
const REFUSALS = new Map([
  ['400 invalid_headers', 'could not read the request'],
  ['400 server_error', 'has no working credentials for the account'],
  ['401 unknown_account', 'refused its key'],
  ['401 invalid_secret_key_format', 'refused its key'],
  ['402 plan_limit', 'has reached the limit of its plan'],
  ['404 unknown_provider_config', 'has no such integration'],
  ['429 too_many_request', 'is limiting the rate of requests'],
]);

export function nango(ref: NangoRef): Broker {
  const { integration, account, requestId } = ref;
  return {
    title: TITLE,
    relaysHttp: true,
    ownership: 'its tag workspace_id',

    // The list, since to fetch one connection is to fetch the vendor's secret.
    async find(ask, workspace) {
      const listed = await ask(requestTo('GET', '/connections', { connectionId: account }));
      const found = bodyFrom(TITLE, listed, Connections).connections.find(
        (each) => each.connection_id === account && each.provider_config_key === integration,
      );
      if (!found) return { kind: 'absent' };
      if (found.tags?.workspace_id !== workspace) return { kind: 'foreign' };
      return { kind: 'own', check: () => checkApp(ask, integration) };
    },

    async probe(ask) {
      if (!requestId) return;
      const request = proxied(ref, { method: 'GET', target: requestId.probe, headers: {} });
      const { status, requestId: id } = answerFrom(TITLE, await ask(request));
      // Nango forwards the headers of an error in any case, so only a success shows anything.
      if (status >= 300)
        throw new BrokerFault(
          `the probe of its response headers was answered with ${status}`,
          isPassing(status) ? 'vendor_unreachable' : 'account_refused',
        );
      if (id === undefined)
        throw new BrokerFault(
          `Nango did not forward the vendor's ${requestId.header} header, which needs proxy-forward-all-response-headers on its account`,
        );
    },

    async remove(ask) {
      const path = `/connections/${encodeURIComponent(account)}`;
      const answer = answerFrom(
        TITLE,
        await ask(requestTo('DELETE', path, { provider_config_key: integration })),
      );
      if (errorOf(answer) === '400 unknown_connection')
        return { state: 'already_done', message: 'Nango has no such account' };
      bodyFrom(TITLE, answer, Deleted);
      return { state: 'done', message: 'Nango deleted the account; the vendor may still list its grant' };
    },

    requestOf: ({ direct }) => proxied(ref, direct()),
    read: (answer) => failureIn(answer) ?? answer,
  };
}

/** Nango blanks the client id of the OAuth app that it lends to all its customers. */
async function checkApp(ask: Ask, integration: string): Promise<void> {
  const request = requestTo('GET', `/integrations/${encodeURIComponent(integration)}`, {
    include: 'credentials',
  });
  const { credentials } = bodyFrom(TITLE, await ask(request), Integration).data;
  if (credentials === undefined)
    throw new BrokerFault(
      'Nango does not say whose OAuth app it uses, since its key lacks environment:integrations:read_credentials',
    );
  if (credentials && 'client_id' in credentials && !credentials.client_id)
    throw new BrokerFault("the integration uses Nango's shared OAuth app, and must use your own");
}

/** Every header of the call gets the prefix, so none can be read as an order to Nango. */
function proxied(
  { integration, account, basePath }: NangoRef,
  { method, server, target, headers, body }: VendorRequest,
): VendorRequest {
  const prefix = server === undefined ? basePath : new URL(server).pathname.replace(/\/$/, '');
  const forwarded = Object.entries(headers).map(([name, value]) => [`nango-proxy-${name}`, value] as const);
  return {
    method,
    target: `/proxy${prefix}${target}`,
    headers: {
      ...Object.fromEntries(forwarded),
      // Nango parses the body by this one, and tells the vendor the other.
      ...(headers['content-type'] !== undefined && { 'content-type': headers['content-type'] }),
      'connection-id': account,
      'provider-config-key': integration,
      retries: '0',
    },
    body,
  };
}

function errorOf(answer: Answer): string {
  return `${answer.status} ${Coded.safeParse(jsonIn(answer)).data?.error.code ?? ''}`;
}

/** Nango's errors have the same statuses as a vendor's. An answer with the vendor's request id is the vendor's. */
function failureIn(answer: Answer): BrokerFailure | undefined {
  const { status, requestId, result, retryAfterMs } = answer;
  if (status < 400 || requestId !== undefined) return undefined;
  const error = errorOf(answer);
  const failure = {
    kind: 'broker_failed',
    code: 'broker_error',
    isPassing: isPassing(status),
    retryAfterMs,
  } as const;
  const refusal = REFUSALS.get(error.replace(/^4\d\d connection_refresh_backoff$/, '400 server_error'));
  if (refusal) return { ...failure, reason: `Nango ${refusal} (${error})`, mayHaveRun: false };
  // We send no override, so this is about a redirect, which the vendor may have sent once it had done the work.
  if (error === '400 base_url_override_not_allowed')
    return { ...failure, reason: "Nango would not follow the vendor's redirect", mayHaveRun: true };
  const isOwn =
    error === '500 server_error' || (status === 500 && !result) || Lost.safeParse(jsonIn(answer)).success;
  return isOwn
    ? {
        ...failure,
        reason: `Nango failed with ${status}, and gave no answer of the vendor's`,
        mayHaveRun: true,
      }
    : undefined;
}
