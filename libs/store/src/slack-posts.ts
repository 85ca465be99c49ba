import { type Home, SlackPost, type SlackPosts } from '#libs/contracts';
import type { RedisLink } from '#libs/redis';

// Longer than an exchange with Slack may take.
const LEASE_MS = 20_000;
// Longer than the retries of a decision's notice.
const KEPT_MS = 2 * 24 * 60 * 60_000;

export class RedisSlackPosts implements SlackPosts {
  constructor(private readonly link: RedisLink) {}

  async revise(
    home: Home,
    { recipient, approvalId, expiresAt }: Parameters<SlackPosts['revise']>[1],
    work: Parameters<SlackPosts['revise']>[2],
  ): Promise<void> {
    const { link } = this;
    const key = link.keys.workspace(home, `slack-post:${recipient}:${approvalId}`);
    const lease = `${key}:lease`;
    if (!(await link.run((redis) => redis.set(lease, '', 'PX', LEASE_MS, 'NX'))))
      throw new Error(`another notice to ${recipient} about ${approvalId} is on its way`);
    try {
      const stored = await link.run((redis) => redis.get(key));
      const post = await work(stored === null ? undefined : SlackPost.parse(JSON.parse(stored)));
      await link.run((redis) => redis.set(key, JSON.stringify(post), 'PXAT', expiresAt + KEPT_MS));
    } finally {
      await link.run((redis) => redis.del(lease));
    }
  }
}
