import {
  type Connection,
  type ConnectionAuth,
  errorBody,
  type Home,
  type InboundOf,
  type InboundReply,
  type Logger,
} from '#libs/contracts';
import { Scrubber } from '#libs/egress';
import { UnwrapError } from '#libs/vault/unwrap';
import { checkWebhook } from '#libs/webhooks';
import type { ExecutionDeps } from './dispatch.js';
import { openSecret } from './secret.js';

export type InboundDeps = Pick<ExecutionDeps, 'snapshots' | 'ringOf' | 'secrets' | 'unwrapper'> & {
  log: Logger;
};

export const REFUSALS = {
  bad_signature: errorBody('unauthorized', 'The signature does not match.'),
  stale: errorBody(
    'unauthorized',
    "The signed timestamp is more than five minutes from the gateway's clock.",
  ),
  unreadable: errorBody('invalid_request', 'The signature matches, but the body cannot be read as JSON.'),
};

/** Reports a vendor's event if its signature holds. Without one, a sender learns nothing of what exists. */
export async function receiveWebhook(
  deps: InboundDeps,
  message: InboundOf<'vendor_webhook'>,
): Promise<InboundReply> {
  const { workspace, receivedAt } = message;
  const home = deps.snapshots.locate(workspace)?.home;
  const snapshot = home && (await deps.snapshots.latest(home));
  const connection = snapshot?.connections.find(({ name }) => name === message.connection);
  if (!home || !connection?.webhook) return { error: REFUSALS.bad_signature };

  const secret = await openSecret(deps, home, connection.webhook.secret);
  if (secret instanceof UnwrapError) {
    deps.log.warn({ workspace, connection: connection.name }, `a webhook was refused: ${secret.message}`);
    return { error: REFUSALS.bad_signature };
  }
  const posted = { ...message, body: Buffer.from(message.body, 'base64') };
  const checked = checkWebhook(connection.webhook, secret.reveal(), posted);
  if (checked.kind !== 'event') return { error: REFUSALS[checked.kind] };

  let { eventId } = checked;
  let body: string | undefined = checked.body;
  for (const scrubber of await scrubbersOf(deps, home, connection, secret.reveal())) {
    eventId = scrubber.text(eventId);
    body &&= scrubber.json(body);
  }
  if (body === undefined) return { error: REFUSALS.unreadable };
  await deps.ringOf(home.partition).report({
    v: 1,
    kind: 'vendor_event',
    traceparent: message.traceparent,
    workspace,
    connection: connection.name,
    eventId,
    occurredAt: checked.occurredAt,
    receivedAt,
    body,
  });
  return {};
}

async function scrubbersOf(
  deps: InboundDeps,
  home: Home,
  { auth }: Connection,
  signing: string,
): Promise<Scrubber[]> {
  const plain: ConnectionAuth = { scheme: 'bearer', secret: '' };
  const scrubbers = [...new Set([signing, signing.replace(/^whsec_/, '')])].map(
    (each) => new Scrubber(plain, each),
  );
  if (!auth) return scrubbers;
  const credential = await openSecret(deps, home, auth.secret);
  return credential instanceof UnwrapError
    ? scrubbers
    : [...scrubbers, new Scrubber(auth, credential.reveal())];
}
