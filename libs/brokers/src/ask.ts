import type { Connection } from '#libs/contracts';
import type { Credential, Egress } from '#libs/egress';
import type { Ask } from './broker.js';

export interface BrokerLink {
  egress: Egress;
  connection: Connection;
  credential: Credential | undefined;
  signal: AbortSignal;
}

/** The connection's own headers are the vendor's, so the broker is sent none. No redirect is followed. */
export function askOf({ egress, connection, credential, signal }: BrokerLink, timeoutMsMax = Infinity): Ask {
  const { baseUrl, allowPrivate, broker } = connection;
  const destination = {
    baseUrl,
    allowPrivate,
    timeoutMs: Math.min(connection.timeoutMs, timeoutMsMax),
    headers: {},
  };
  // Any other id could be the broker's own, or that of a network in front of it.
  const requestIdHeaders = broker?.name === 'nango' && broker.requestId ? [broker.requestId.header] : [];
  return (request) => egress.send(destination, request, credential, signal, { requestIdHeaders });
}
