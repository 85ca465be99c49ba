import { type JobQueue, type NoticeJob, NotReady, type Press, Refusal } from '#libs/contracts';
import { whisper } from '#libs/notices';
import type { Admin } from './admin.js';
import type { Desk } from './desk.js';
import type { People } from './people.js';

export interface PressDeps {
  admin: Admin;
  people: People;
  desk: Desk;
  notices: JobQueue<NoticeJob>;
}

/** Decides as the person with that Slack id, or tells them why not. */
export async function decideByPress(deps: PressDeps, partition: number, press: Press): Promise<void> {
  const { member, approvalId, decision } = press;
  try {
    const row = await deps.admin.workspace(press.workspace);
    const person = (await deps.people.rosterOf(row)).people.find(({ slack }) => slack === member);
    if (!person)
      throw new Refusal(
        'forbidden',
        `Nobody among the people of ${row.workspace} has your Slack id, ${member}.`,
      );
    await deps.desk.decide(row, approvalId, { person, decision });
  } catch (error) {
    if (!(error instanceof Refusal) || error instanceof NotReady) throw error;
    await whisper(deps.notices, partition, press, error.message);
  }
}
