import type { DroppedUsage, UsageEvent } from '#libs/contracts';
import { dayOf } from './roll-up.js';

/** Counts dropped events by workspace and day until the count can be sent on, so that a report knows its gaps. */
export class DropTally {
  private readonly counts = new Map<string, DroppedUsage>();

  add(events: UsageEvent[]): void {
    for (const { workspace, at } of events) this.count({ workspace, day: dayOf(at), events: 1 });
  }

  /** What `write` fails to take is kept for the next time. */
  async flush(write: (dropped: DroppedUsage[]) => Promise<unknown>): Promise<void> {
    const dropped = [...this.counts.values()];
    if (dropped.length === 0) return;
    this.counts.clear();
    await write(dropped).catch(() => dropped.forEach((each) => this.count(each)));
  }

  private count({ workspace, day, events }: DroppedUsage): void {
    const key = `${workspace} ${day}`;
    this.counts.set(key, { workspace, day, events: events + (this.counts.get(key)?.events ?? 0) });
  }
}
