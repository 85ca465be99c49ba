import type { InboundOf, InboundReply, JobQueue, Press } from '#libs/contracts';
import { openSecret } from '#libs/credentials';
import { checkSlackSignature, pressIn } from '#libs/notices';
import { UnwrapError } from '#libs/vault/unwrap';
import { type InboundDeps, REFUSALS } from './inbound.js';

// About an hour of trying, should control's database be down.
const RETRY = { attemptsMax: 13, firstWaitMs: 1000 };

export type SlackCallbackDeps = InboundDeps & { presses: JobQueue<Press> };

/** Passes a press on to control if Slack signed it. Slack waits three seconds, so the answer does not wait for more. */
export async function receiveSlackCallback(
  deps: SlackCallbackDeps,
  message: InboundOf<'slack_callback'>,
): Promise<InboundReply> {
  const { workspace } = message;
  const home = deps.snapshots.locate(workspace)?.home;
  if (!home) return { error: REFUSALS.bad_signature };
  const posted = { ...message, body: Buffer.from(message.body, 'base64') };
  for (const recipient of (await deps.snapshots.latest(home)).notices ?? []) {
    if (recipient.target !== 'slack') continue;
    const secret = await openSecret(deps, home, recipient.signingSecret);
    if (secret instanceof UnwrapError) {
      deps.log.warn({ workspace, recipient: recipient.name }, `Slack cannot be heard: ${secret.message}`);
      continue;
    }
    const signature = checkSlackSignature(posted, secret.reveal());
    if (signature === 'bad_signature') continue;
    if (signature === 'stale') return { error: REFUSALS.stale };
    const press = pressIn(posted.body);
    if (!press) return {};
    const job = { v: 1 as const, workspace, recipient: recipient.name, ...press };
    await deps.presses.add(home.partition, job, { id: `${workspace}-${press.id}`, retry: RETRY });
    return {};
  }
  return { error: REFUSALS.bad_signature };
}
