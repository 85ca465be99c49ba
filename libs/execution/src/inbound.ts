import { errorBody, type InboundOf, type InboundReply, type Logger } from '#libs/contracts';
import { openSecret, scrubberOf } from '#libs/credentials';
import { Scrubber } from '#libs/egress';
import { UnwrapError } from '#libs/vault/unwrap';
import { checkWebhook } from '#libs/webhooks';
import type { ExecutionDeps } from './deps.js';

export type InboundDeps = Pick<
  ExecutionDeps,
  'snapshots' | 'ringOf' | 'secrets' | 'unwrapper' | 'refresher'
> & {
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
  const signing = Scrubber.of([secret.reveal(), secret.reveal().replace(/^whsec_/, '')]);
  const credential = await scrubberOf(deps, connection, { home });
  for (const scrubber of credential ? [signing, credential] : [signing]) {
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
