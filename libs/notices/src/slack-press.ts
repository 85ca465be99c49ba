import { createHash } from 'node:crypto';
import { z } from 'zod';
import { idSchema, type Press } from '#libs/contracts';
import { hmac, isAmong, isFresh, type Posted } from '#libs/webhooks';

export const SLACK_HEADERS = ['x-slack-signature', 'x-slack-request-timestamp'];

const SlackId = z.string().regex(/^[A-Z0-9]{1,32}$/);
const ButtonPressed = z.object({
  type: z.literal('block_actions'),
  user: z.object({ id: SlackId }),
  channel: z.object({ id: SlackId }),
  actions: z.tuple([z.object({ action_id: z.enum(['approve', 'reject']), value: idSchema('apr') })]),
});

export function checkSlackSignature(
  { headers, body, receivedAt }: Posted,
  secret: string,
): 'good' | 'stale' | 'bad_signature' {
  const { 'x-slack-signature': offered, 'x-slack-request-timestamp': timestamp = '' } = headers;
  const expected = `v0=${hmac('sha256', secret, `v0:${timestamp}:`, body).toString('hex')}`;
  if (!isAmong(expected, [offered])) return 'bad_signature';
  return isFresh(timestamp, receivedAt) ? 'good' : 'stale';
}

/** Undefined for anything else that Slack sends to the same address, such as its check of the certificate. */
export function pressIn(
  body: Buffer,
): Pick<Press, 'id' | 'member' | 'channel' | 'approvalId' | 'decision'> | undefined {
  let payload: unknown;
  try {
    payload = JSON.parse(new URLSearchParams(body.toString()).get('payload') ?? '');
  } catch {
    return undefined;
  }
  const pressed = ButtonPressed.safeParse(payload).data;
  if (!pressed) return undefined;
  const [{ action_id: action, value: approvalId }] = pressed.actions;
  return {
    id: createHash('sha256').update(body).digest('hex'),
    member: pressed.user.id,
    channel: pressed.channel.id,
    approvalId,
    decision: action === 'approve' ? 'approved' : 'rejected',
  };
}
