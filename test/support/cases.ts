import { createPublicKey, verify } from 'node:crypto';
import { eventually, Vendor } from '#libs/testkit';

/** A worker on loopback that only takes COMMANDs. The test then acts for it. */
export async function startWorker() {
  const server = await Vendor.start();
  const accept = (_request, response) => response.writeHead(202).end();
  server.respond = accept;
  const deliveries = (caseId: string, binding: string) =>
    server.seen
      .map((seen) => ({ ...seen, command: JSON.parse(seen.body) }))
      .filter(({ command }) => command.caseId === caseId && command.binding === binding);
  return {
    server,
    url: `${server.url}/commands`,
    accept,
    deliveries,
    /** Waits for a COMMAND. `index` counts the deliveries for that binding. */
    command: (caseId: string, binding: string, index = 0) =>
      eventually(() => deliveries(caseId, binding)[index].command),
  };
}

/** The routes of one case, as one caller. A worker's token goes in its own header. */
export function caseRoutes(gateway, credential: string, id: string) {
  const isWorker = credential.startsWith('cf_work_');
  return (method: string, path: string, body?: unknown, headers = {}) =>
    gateway.edge(isWorker ? undefined : credential, method, `/v1/cases/${id}${path}`, body, {
      ...(isWorker && { 'x-worker-credential': credential }),
      ...headers,
    });
}

/** Checks a delivery as docs/case-workers.md tells a worker to. */
export const isSignedBy = ({ jwk }, { headers, body }) =>
  verify(
    null,
    Buffer.from(`${headers['webhook-id']}.${headers['webhook-timestamp']}.${body}`),
    createPublicKey({ key: jwk, format: 'jwk' }),
    Buffer.from(headers['webhook-signature'].replace('v1a,', ''), 'base64'),
  );
