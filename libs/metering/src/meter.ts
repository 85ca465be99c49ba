import { within } from '#libs/async';
import type { UsageEvent } from '#libs/contracts';
import type { DropTally } from './drop-tally.js';

const BATCH_SIZE = 64;
const BATCH_WAIT_MS = 50;
const QUEUE_LENGTH_MAX = 10_000;

export type Dropped = 'queue_full' | 'write_failed';

/** Sends usage on in batches. It is lossy by design: it drops and counts, and never holds up a call. */
export class Meter {
  private readonly queue: UsageEvent[] = [];
  private timer?: NodeJS.Timeout;
  private writing?: Promise<void>;

  constructor(
    private readonly write: (events: UsageEvent[]) => Promise<unknown>,
    private readonly onDrop: (why: Dropped, count: number) => void,
    private readonly tally?: DropTally,
  ) {}

  record(event: UsageEvent): void {
    if (this.queue.length >= QUEUE_LENGTH_MAX) return this.drop('queue_full', [event]);
    this.queue.push(event);
    this.schedule();
  }

  /** Writes what is queued, taking no longer than `ms`. */
  async drain(ms: number): Promise<void> {
    const empty = async (): Promise<void> => {
      while (this.writing ?? this.queue.length > 0) await (this.writing ?? this.flush());
    };
    await within(ms, empty());
  }

  private drop(why: Dropped, events: UsageEvent[]): void {
    this.onDrop(why, events.length);
    this.tally?.add(events);
  }

  private schedule(): void {
    if (this.writing || this.queue.length === 0) return;
    if (this.queue.length >= BATCH_SIZE) void this.flush();
    else this.timer ??= setTimeout(() => void this.flush(), BATCH_WAIT_MS);
  }

  private flush(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    const batch = this.queue.splice(0, BATCH_SIZE);
    const write = async (): Promise<unknown> => this.write(batch);
    return (this.writing = write()
      .catch(write)
      .catch(() => this.drop('write_failed', batch))
      .then(() => {
        this.writing = undefined;
        this.schedule();
      }));
  }
}
