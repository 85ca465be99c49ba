import { createHash } from 'node:crypto';
import type { ServiceName } from '#libs/runtime';

/** Gives numbers from 0 up to 1. The same seed and name give the same numbers. */
function diceOf(seed: number, name: string): () => number {
  let thrown = 0;
  return () => createHash('sha256').update(`${seed} ${name} ${thrown++}`).digest().readUInt32BE() / 2 ** 32;
}

function weighted<K extends string>(weights: Record<K, number>, roll: number): K {
  const tickets = Object.entries<number>(weights).flatMap(([name, count]) => Array<K>(count).fill(name as K));
  return tickets[Math.floor(roll * tickets.length)] as K;
}

/** In percent. `workspace.ts` says what each is. */
const KINDS = { read: 8, note: 13, refund: 16, ship: 8, pay: 11, text: 14, purge: 2, chat: 16, ask: 12 };
export type Kind = keyof typeof KINDS;

/** `ask` has no budget, so that faults still meet model calls once `chat` is refused. */
export function isModel(kind: Kind): boolean {
  return kind === 'chat' || kind === 'ask';
}

/** What the vendor does with the first request of a call, in percent. */
const FATES = { answer: 90, refuse: 2, ignore: 2, drop: 2, half: 2, fail: 2 };
export type Fate = keyof typeof FATES;

export interface Call {
  /** In the arguments and the request id, so that the vendor's effects can be matched with the ledger. */
  mark: string;
  kind: Kind;
  amount: number;
  /** Over MCP; for a model, as a stream. */
  otherWay: boolean;
  keyed: boolean;
  /** Sent a second time, where that is safe. */
  twin?: 'at once' | 'afterwards';
  fate: Fate;
  vendorMs: number;
}

/** A calm call is one that nothing refuses and the vendor answers. */
export function callAt(seed: number, index: number, calm = false): Call {
  const dice = diceOf(seed, `call ${index}`);
  const kind = weighted(calm ? { ...KINDS, purge: 0 } : KINDS, dice());
  const keyed = !isModel(kind) && kind !== 'ship' && dice() < 0.5;
  const twin = weighted({ 'at once': 1, afterwards: 1, none: 6 }, dice());
  return {
    mark: `c${index}`,
    kind,
    amount: 1 + Math.floor(dice() * 100),
    otherWay: dice() < 0.4,
    keyed,
    twin: (keyed || kind === 'ship') && twin !== 'none' ? twin : undefined,
    fate: calm ? 'answer' : weighted(FATES, dice()),
    vendorMs: Math.floor(dice() ** 2 * 150),
  };
}

export type Store = 'redis' | 'postgres';

export type Fault =
  | { kind: 'kill' | 'kill both' | 'pause'; target: ServiceName }
  | { kind: 'restart' | 'silence'; target: Store }
  | { kind: 'cut'; target: Store | 'edge' | 'dispatch' };

/** `replica` picks one of the two, and `length` says how long the fault lasts, from 0 up to 1. */
export type Strike = Fault & { replica: number; length: number };

/** Its strikes come together, once `at` calls have ended. Only `until` calls may begin before they have healed. */
export interface Episode {
  at: number;
  until: number;
  strikes: Strike[];
}

// The runtime's own list would bring Nest with it.
const SERVICES: ServiceName[] = ['edge', 'policy', 'dispatch', 'receipts', 'meter', 'control'];

export const FAULTS: Fault[] = [
  ...SERVICES.flatMap((target) => (['kill', 'pause'] as const).map((kind) => ({ kind, target }))),
  { kind: 'kill both', target: 'dispatch' },
  ...(['redis', 'postgres'] as const).flatMap((target) =>
    (['restart', 'silence'] as const).map((kind) => ({ kind, target })),
  ),
  ...(['redis', 'postgres', 'edge', 'dispatch'] as const).map((target) => ({ kind: 'cut', target }) as const),
];

const CALLS_PER_ROUND = 1000;

export function nameOf({ kind, target }: Fault): string {
  return `${kind} ${target}`;
}

/** Each round has every fault once, in its own order. Time is counted in calls, so a slow machine skips none. */
export function scheduleOf(seed: number, calls: number, faults = FAULTS): Episode[] {
  const dice = diceOf(seed, 'faults');
  const groups: Strike[][] = [];
  for (let round = 0; round < Math.max(Math.floor(calls / CALLS_PER_ROUND), 1); round++) {
    const left = [...faults];
    while (left.length > 0) {
      const [fault] = left.splice(Math.floor(dice() * left.length), 1) as [Fault];
      const strike = { ...fault, replica: Math.floor(dice() * 2), length: dice() };
      const last = groups.at(-1);
      const joins = last?.length === 1 && last[0]?.target !== fault.target && dice() < 0.7;
      if (joins) last.push(strike);
      else groups.push([strike]);
    }
  }
  const share = calls / groups.length;
  return groups.map((strikes, index) => ({
    at: Math.ceil((index + 0.1 + dice() * 0.3) * share),
    until: Math.round((index + 1) * share),
    strikes,
  }));
}
