import { Refusal } from '#libs/contracts';

/** A workspace with fewer calls open than this is not the cause of an overload. */
const FEW = 16;

export const SHED_CAUSES = ['share', 'age', 'backlog'] as const;
type ShedCause = (typeof SHED_CAUSES)[number];

export interface Place {
  /** Its workspace has few calls open. */
  isLight: boolean;
  leave(): void;
}

/**
 * Bounds the calls that one edge replica has open. A workspace may have as many as there are places still
 * free. So one alone takes half of them, busy ones end up with equal shares, and a quiet one finds room.
 */
export class Shedder {
  private readonly byWorkspace = new Map<string, number>();
  private taken = 0;

  constructor(
    private readonly places: number,
    private readonly count: (cause: ShedCause) => void,
  ) {}

  get open(): number {
    return this.taken;
  }

  /** Takes a place, or throws. `lateness` is the backlog's age as a part of its bound: places go as it grows. */
  enter(workspace: string, lateness = 0): Place {
    if (lateness > 1) throw this.refusal('age');
    const own = this.byWorkspace.get(workspace) ?? 0;
    const isLight = own < FEW;
    const free = this.places * (isLight ? 1 : 1 - lateness) - this.taken;
    if (own >= free) throw this.refusal('share');
    this.byWorkspace.set(workspace, own + 1);
    this.taken++;
    return { isLight, leave: () => this.leave(workspace) };
  }

  refusal(cause: ShedCause): Refusal {
    this.count(cause);
    return new Refusal(
      'overloaded',
      'The gateway is overloaded, and did not take the call. Try again shortly.',
      {
        retryAfterMs: 1000,
      },
    );
  }

  private leave(workspace: string): void {
    const own = (this.byWorkspace.get(workspace) ?? 0) - 1;
    if (own > 0) this.byWorkspace.set(workspace, own);
    else this.byWorkspace.delete(workspace);
    this.taken--;
  }
}
