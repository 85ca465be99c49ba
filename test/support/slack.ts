// `npx tsc` checks this file, so the shapes here are the ones in Slack's own packages.
import { createHmac } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import type { BlockButtonAction } from '@slack/bolt';
import type { ChatPostMessageResponse, KnownBlock, ChatUpdateArguments } from '@slack/web-api';
import type { approvalMessage, textMessage } from '#libs/notices';
import type { Seen } from '#libs/testkit';

export const SLACK_TOKEN = 'xoxb-CANARY-0000-bot';
export const SLACK_SIGNING_SECRET = 'CANARY-slack-signing';
export const CHANNEL = 'C0FINANCE';

type Ours = ReturnType<typeof approvalMessage> | ReturnType<typeof textMessage>;

/** Compiles only while what the gateway sends is a message that Slack takes. */
export const asUpdate = (message: Ours): ChatUpdateArguments & { blocks: KnownBlock[] } => ({
  ...message,
  channel: CHANNEL,
  ts: '1',
});

let posts = 0;

/** Answers as Slack's Web API does. */
export function slackAnswer({ headers }: Seen, response: ServerResponse): void {
  const answer: ChatPostMessageResponse =
    headers.authorization === `Bearer ${SLACK_TOKEN}`
      ? { ok: true, channel: CHANNEL, ts: `1700000000.${String(++posts).padStart(6, '0')}` }
      : { ok: false, error: 'invalid_auth' };
  response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(answer));
}

/** The form that Slack posts when `member` presses `button`. */
export function pressForm(member: string, button: { action_id: string; value: string }): string {
  const payload: BlockButtonAction = {
    type: 'block_actions',
    user: { id: member, username: 'żółw & co', team_id: 'T0ACME' },
    team: { id: 'T0ACME', domain: 'acme' },
    channel: { id: CHANNEL, name: 'finance' },
    container: { type: 'message', channel_id: CHANNEL, is_ephemeral: false },
    api_app_id: 'A0COUNTERFOIL',
    token: 'unused',
    trigger_id: '1.2.3',
    response_url: 'http://127.0.0.1:1/unused',
    actions: [
      {
        type: 'button',
        block_id: 'b1',
        action_ts: `${Date.now() / 1000}`,
        text: { type: 'plain_text', text: 'A button' },
        ...button,
      },
    ],
  };
  return new URLSearchParams({ payload: JSON.stringify(payload) }).toString();
}

export function slackHeaders(
  form: string,
  { secret = SLACK_SIGNING_SECRET, at = Date.now() } = {},
): Record<string, string> {
  const timestamp = String(Math.floor(at / 1000));
  return {
    'content-type': 'application/x-www-form-urlencoded',
    'x-slack-request-timestamp': timestamp,
    'x-slack-signature': `v0=${createHmac('sha256', secret).update(`v0:${timestamp}:${form}`).digest('hex')}`,
  };
}
