import { z } from 'zod';
import type {
  Home,
  JobQueue,
  Logger,
  Notice,
  NoticeJob,
  SlackPosts,
  SlackRecipient,
  WebhookRecipient,
} from '#libs/contracts';
import { openSecret } from '#libs/credentials';
import { type Answer, type Exchange, fixedCredential } from '#libs/egress';
import { approvalIn, approvalMessage, fanOut, textMessage, webhookBodyOf } from '#libs/notices';
import { type Plaintext, UnwrapError } from '#libs/vault/unwrap';
import { signStandardWebhook } from '#libs/webhooks';
import type { ExecutionDeps } from './deps.js';

const TIMEOUT_MS = 10_000;
const JSON_BODY = { 'content-type': 'application/json; charset=utf-8' };
const NO_PREVIEWS = { mrkdwn: false, unfurl_links: false, unfurl_media: false };

const SlackAnswer = z.object({ ok: z.boolean(), error: z.string().max(200).optional() }).loose();
const Posted = z.object({ channel: z.string(), ts: z.string() });

export type NoticeDeps = Pick<ExecutionDeps, 'snapshots' | 'secrets' | 'unwrapper' | 'egress'> & {
  notices: JobQueue<NoticeJob>;
  posts: SlackPosts;
  log: Logger;
};

type Sending = NoticeDeps & { home: Home; signal: AbortSignal };

/** Throws to be tried again. Each try reads the workspace anew, so a mended URL or secret takes effect. */
export async function runNotice(
  deps: NoticeDeps,
  job: NoticeJob,
  { partition, signal }: { partition: number; signal: AbortSignal },
): Promise<void> {
  const home = { workspace: job.workspace, partition };
  const { notices: recipients = [] } = await deps.snapshots.latest(home);
  if (job.kind === 'announce') return fanOut(deps.notices, home, recipients, job.notice);

  const sending = { ...deps, home, signal };
  const to = recipients.find(({ name }) => name === job.to);
  if (job.kind === 'deliver' && to?.target === 'webhook') await sendWebhook(sending, to, job.notice);
  if (to?.target !== 'slack') return;
  if (job.kind === 'deliver') await tellSlack(sending, to, job.notice);
  else {
    const { member: user, channel, text } = job;
    await callSlack(sending, to, 'chat.postEphemeral', { ...textMessage(text), user, channel });
  }
}

async function sendWebhook(sending: Sending, to: WebhookRecipient, notice: Notice): Promise<void> {
  const { home, egress, signal, log } = sending;
  const body = webhookBodyOf(home.workspace, notice);
  const secret = await secretFor(sending, to);
  const headers = signStandardWebhook(secret.reveal(), { id: notice.id, at: Date.now(), body });
  const { origin, pathname } = new URL(to.url);
  const exchange = await egress.send(
    { baseUrl: origin, headers: JSON_BODY, allowPrivate: to.allowPrivate, timeoutMs: TIMEOUT_MS },
    { method: 'POST', target: pathname, headers, body },
    undefined,
    signal,
  );
  if (exchange.kind !== 'answered' || exchange.status !== 410) accepted(sending, to, exchange);
  else log.warn({ workspace: home.workspace, recipient: to.name }, 'a notice was dropped: its URL is gone');
}

async function tellSlack(sending: Sending, to: SlackRecipient, notice: Notice): Promise<void> {
  const post = (message: object): Promise<unknown> =>
    callSlack(sending, to, 'chat.postMessage', { ...message, ...NO_PREVIEWS, channel: to.channel });
  const news = approvalIn(notice);
  if (!news) {
    await post(textMessage(notice.text));
    return;
  }

  const which = { recipient: to.name, approvalId: news.id, expiresAt: Date.parse(news.expiresAt) };
  // Notices about one request may come twice or out of order. Its one message only moves forward.
  await sending.posts.revise(sending.home, which, async (known) => {
    const [message, decisions] = [approvalMessage(news), news.decisions.length];
    if (!known) return { format: 1, ...Posted.parse(await post(message)), decisions };
    if (known.decisions >= decisions) return known;
    await callSlack(sending, to, 'chat.update', { ...message, channel: known.channel, ts: known.ts });
    return { ...known, decisions };
  });
}

async function callSlack(
  sending: Sending,
  to: SlackRecipient,
  method: string,
  body: object,
): Promise<unknown> {
  const { baseUrl, allowPrivate, secret } = to;
  const exchange = await sending.egress.send(
    { baseUrl, allowPrivate, headers: JSON_BODY, timeoutMs: TIMEOUT_MS },
    { method: 'POST', target: `/${method}`, headers: {}, body: JSON.stringify(body) },
    fixedCredential({ scheme: 'bearer', secret }, await secretFor(sending, to)),
    sending.signal,
  );
  const { result } = accepted(sending, to, exchange);
  const answer =
    result?.encoding === 'json' ? SlackAnswer.safeParse(JSON.parse(result.body)).data : undefined;
  // Slack refuses with a 200.
  if (!answer?.ok)
    throw failure(sending, to, `Slack refused ${method}: ${answer?.error ?? 'no cause given'}`);
  return answer;
}

async function secretFor(sending: Sending, to: { name: string; secret: string }): Promise<Plaintext> {
  const secret = await openSecret(sending, sending.home, to.secret);
  if (secret instanceof UnwrapError) throw failure(sending, to, secret.message);
  return secret;
}

function accepted(sending: Sending, to: { name: string }, exchange: Exchange): Answer {
  if (exchange.kind !== 'answered') throw failure(sending, to, exchange.reason);
  if (exchange.status >= 300) throw failure(sending, to, `it answered ${exchange.status}`);
  return exchange;
}

function failure({ home }: Sending, { name }: { name: string }, cause: string): Error {
  return new Error(`a notice did not reach ${name} of workspace ${home.workspace}: ${cause}`);
}
