import type { KeyObject } from 'node:crypto';
import { type ErrorBody, errorBody, NotReady } from '#libs/contracts';
import { openSecret } from '#libs/credentials';
import { type Exchange, fixedCredential } from '#libs/egress';
import { NOT_A_SIGNING_KEY, signingKeyOf, tokenFor, type WorkerConnection } from '#libs/trusted-worker';
import { KeyOutage } from '#libs/vault';
import { Plaintext, UnwrapError } from '#libs/vault/unwrap';
import type { Departure } from '../carrier.js';

export type Ask = (question: string, timeoutMs: number) => Promise<Exchange>;

/** The way to a connection's worker, or why there is none. The vendor's credential is no part of it. */
export async function openWorker(
  { deps, home, signal }: Departure,
  { name, timeoutMs, trustedWorker: { url, allowPrivate, signingKey } }: WorkerConnection,
): Promise<Ask | ErrorBody> {
  let key: KeyObject | undefined;
  try {
    const secret = await openSecret(deps, home, signingKey);
    key = secret instanceof UnwrapError ? undefined : signingKeyOf(secret.reveal());
    if (!key) {
      const reason =
        secret instanceof UnwrapError ? secret.message : `secret ${signingKey} ${NOT_A_SIGNING_KEY}`;
      return errorBody('secret_unavailable', `${reason}. An operator must set it`);
    }
  } catch (error) {
    if (error instanceof NotReady || error instanceof KeyOutage) return errorBody('not_ready', error.reason);
    throw error;
  }
  const { origin, pathname } = new URL(url);
  const worker = { baseUrl: origin, headers: {}, allowPrivate, timeoutMs };
  const headers = { accept: 'application/json', 'content-type': 'application/json' };
  return async (body, timeoutMs) => {
    const token = new Plaintext(await tokenFor(key, `${home.workspace}/${name}`, body));
    // As a credential, the token is scrubbed from the reply too.
    const credential = fixedCredential({ scheme: 'bearer', secret: signingKey }, token);
    return deps.egress.send(worker, { method: 'POST', target: pathname, headers, body }, credential, signal, {
      timeoutMs,
    });
  };
}

/** Why an exchange with a worker gave no reply to read. */
export function workerFaultOf(exchange: Exchange): ErrorBody | undefined {
  if (exchange.kind !== 'answered') {
    if (exchange.kind === 'not_sent' && exchange.code === 'address_refused')
      return errorBody(
        'address_refused',
        'the worker\'s address is not public, and "worker" does not set allow_private',
      );
    return errorBody('worker_unreachable', exchange.reason.replaceAll('vendor', 'worker'));
  }
  const { status, bodyFault } = exchange;
  if (status === 200 && bodyFault === undefined) return undefined;
  const cause = status === 401 ? ", so it does not take this connection's key or name" : '';
  const code = [502, 503, 504].includes(status) ? 'worker_unreachable' : 'worker_error';
  return errorBody(code, `the worker answered ${status}${bodyFault ? `, but ${bodyFault}` : cause}`);
}
