import { errorBody, Refusal } from '#libs/contracts';

/** A workspace with fewer calls open than this is not the cause of an overload. */
const FEW = 16;
/** A message that has waited this long shows that a service behind edge has all that it can do. */
const STRAINED_AGE_MS = 250;
const SQUEEZE_MS = 1000;
/** The part of the places that is open to busy workspaces. Strained, a burst still fits; squeezed, the queue is short. */
const PART = { calm: 1, strained: 1 / 4, squeezed: 1 / 32 };

const NOTHING = { calls: 0, bytes: 0 };

export const OVERLOADED = errorBody(
  'overloaded',
  'The gateway is overloaded, and did not take the call. Try again shortly.',
  { retryAfterMs: 1000 },
);

export const SHED_CAUSES = ['share', 'age', 'backlog'] as const;
type ShedCause = (typeof SHED_CAUSES)[number];

export interface Place {
  /** Its workspace has few calls open. */
  isLight: boolean;
  /** Only the first call counts. */
  leave: () => void;
}

interface ShedderOptions {
  places: number;
  /** Of the requests that places hold in memory. These are shared out as places are. */
  bytes: number;
  backlogAgeMsMax: number;
  /** Whether this replica has no CPU to spare. */
  isBusy: () => boolean;
  count: (cause: ShedCause) => void;
}

/**
 * Bounds the calls that one edge replica has open. A workspace may have as many as there are places still
 * free. So one alone takes half of them, busy ones end up with equal shares, and a quiet one finds room.
 */
export class Shedder {
  private readonly byWorkspace = new Map<string, { calls: number; bytes: number }>();
  /** Calls let through to be read in this turn. Those that waited for one key's look-up come all at once. */
  private readonly reading = new Map<string, number>();
  private taken = 0;
  private bytesTaken = 0;
  private squeezedUntil = -Infinity;

  constructor(
    private readonly options: ShedderOptions,
    private readonly now = () => performance.now(),
  ) {}

  get open(): number {
    return this.taken;
  }

  get isSqueezed(): boolean {
    return this.now() < this.squeezedUntil;
  }

  /** Takes a place, or throws. `backlogAgeMs` is that of the streams that the call would join. */
  enter(workspace: string, backlogAgeMs: number, bytes = 0): Place {
    if (backlogAgeMs > this.options.backlogAgeMsMax) throw this.refusal('age');
    if (this.isOverShare(workspace, backlogAgeMs)) throw this.refusal('share');
    const own = this.byWorkspace.get(workspace) ?? NOTHING;
    if (bytes > 0 && own.bytes >= this.options.bytes - this.bytesTaken) throw this.refusal('share');
    const isLight = own.calls < FEW;
    this.change(workspace, 1, bytes);
    let held = true;
    const leave = (): void => {
      if (held) this.change(workspace, -1, -bytes);
      held = false;
    };
    return { isLight, leave };
  }

  /** Whether a call is shed before it is read, as it is in a flood: reading them all would take every core. */
  shedsUnread(workspace: string, backlogAgeMs: () => number): boolean {
    if (!this.isSqueezed) return false;
    const reading = this.reading.get(workspace) ?? 0;
    if (this.isOverShare(workspace, backlogAgeMs(), reading)) {
      this.options.count('share');
      return true;
    }
    if (this.reading.size === 0) setImmediate(() => this.reading.clear());
    this.reading.set(workspace, reading + 1);
    return false;
  }

  refusal(cause: ShedCause): Refusal {
    this.options.count(cause);
    return new Refusal('overloaded', OVERLOADED.message, OVERLOADED);
  }

  private isOverShare(workspace: string, backlogAgeMs: number, reading = 0): boolean {
    const own = Math.max(reading, this.byWorkspace.get(workspace)?.calls ?? 0);
    const isStrained = backlogAgeMs >= STRAINED_AGE_MS || this.options.isBusy();
    const state = this.isSqueezed ? 'squeezed' : isStrained ? 'strained' : 'calm';
    const isOver = own >= this.options.places * (own < FEW ? 1 : PART[state]) - this.taken;
    if (isOver && isStrained) this.squeezedUntil = this.now() + SQUEEZE_MS;
    return isOver;
  }

  private change(workspace: string, calls: number, bytes: number): void {
    const own = this.byWorkspace.get(workspace) ?? NOTHING;
    if (own.calls + calls > 0)
      this.byWorkspace.set(workspace, { calls: own.calls + calls, bytes: own.bytes + bytes });
    else this.byWorkspace.delete(workspace);
    this.taken += calls;
    this.bytesTaken += bytes;
  }
}
