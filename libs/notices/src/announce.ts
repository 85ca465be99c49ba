import { createHash } from 'node:crypto';
import { matchesGlob } from '#libs/cel';
import type { Home, JobQueue, Notice, NoticeJob, Press, Recipient } from '#libs/contracts';

// The last try comes about 18 hours after the first.
const RETRY = { attemptsMax: 17, firstWaitMs: 1000 };
// Nobody is still looking at the button a minute later.
const WHISPER_RETRY = { attemptsMax: 6, firstWaitMs: 1000 };

type Queue = JobQueue<NoticeJob>;

/** Has dispatch send `notice` to each recipient that wants it, at least once. Any service may call this. */
export function announce(queue: Queue, { workspace, partition }: Home, notice: Notice): Promise<void> {
  const job = { v: 1, kind: 'announce', workspace, notice } as const;
  return queue.add(partition, job, { id: jobIdOf(workspace, notice.id), retry: RETRY });
}

export async function fanOut(
  queue: Queue,
  home: Home,
  recipients: Recipient[],
  notice: Notice,
): Promise<void> {
  const { workspace, partition } = home;
  for (const { name: to } of recipients.filter((each) => wants(each, notice))) {
    const job = { v: 1, kind: 'deliver', workspace, to, notice } as const;
    await queue.add(partition, job, { id: jobIdOf(workspace, notice.id, to), retry: RETRY });
  }
}

/** Answers a press in Slack, to the one who made it. */
export function whisper(queue: Queue, partition: number, press: Press, text: string): Promise<void> {
  const { id, workspace, recipient: to, member, channel } = press;
  const job = { v: 1, kind: 'whisper', workspace, to, member, channel, text } as const;
  return queue.add(partition, job, { id: jobIdOf(workspace, id), retry: WHISPER_RETRY });
}

export function webhookBodyOf(workspace: string, { type, at, text, data }: Notice): string {
  return JSON.stringify({ type, timestamp: at, workspace, text, data });
}

function wants({ events, groups }: Recipient, notice: Notice): boolean {
  const isTheirs = !groups || !notice.groups || notice.groups.some((group) => groups.includes(group));
  return isTheirs && events.some((glob) => matchesGlob(glob, notice.type));
}

function jobIdOf(...parts: string[]): string {
  return createHash('sha256').update(parts.join(' ')).digest('hex');
}
