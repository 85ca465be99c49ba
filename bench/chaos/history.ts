import type { Outcome } from '#libs/contracts';
import type { Kind } from './plan.js';
import type { Bounds } from './workspace.js';

/** Something that a vendor did. A model's mark is that of one request, since a caller may ask twice. */
export interface Effect {
  mark: string;
  kind: Kind;
  amount: number;
}

/** What a caller heard of one request. */
export interface Answer {
  mark: string;
  kind: Kind;
  /** `ok`, an error's code, or `no_answer`. */
  code: string;
  receipt?: { id: string; outcome: Outcome };
}

/** As much of a ledger entry as the checker reads. */
export interface Entry {
  kind: string;
  receiptId?: string;
  /** Of the later call that a `replay` answered. */
  callId?: string;
  /** A call's mark, a dot and a number. */
  requestId?: string;
  outcome?: Outcome;
}

export type Place = 'answers' | 'logs' | 'redis' | 'sql' | 'metrics';

export interface Search {
  bytes: number;
  sawLandmark: boolean;
  /** Names of secrets. */
  found: string[];
}

/** In micro-USD. `spent` and `reserved` are Redis's, and `stored` is SQL's. */
export type Account = Record<'spent' | 'reserved' | 'stored', number>;

/** All that a run leaves for the checker. */
export interface History {
  calls: number;
  answers: Answer[];
  effects: Effect[];
  /** The export, its key, and checkpoints that were taken during the run. */
  ledger: { text: string; vkey: string; checkpoints: string[] };
  bounds: Bounds;
  accounts: Record<'texter' | 'writer', Account>;
  searches: Record<Place, Search>;
  /** How often each planned fault struck. */
  faults: Record<string, number>;
  /** Services that ended badly with no cause, and work that never finished. */
  mishaps: string[];
}
