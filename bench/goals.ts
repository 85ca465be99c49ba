import type { Setting } from './compare.js';

export interface Goal {
  measure: string;
  reached: number;
  bound: string;
  met: boolean;
}

/** A part of the benchmark prints its figures, and gives how they stand against its goals. */
export type Part = (setting: Setting & { soakMinutes: number }) => Promise<Goal[]>;

const rounded = (value: number): number => Number(value.toPrecision(3));

export function atLeast(measure: string, reached: number, least: number): Goal {
  return { measure, reached: rounded(reached), bound: `at least ${rounded(least)}`, met: reached >= least };
}

export function atMost(measure: string, reached: number, most: number): Goal {
  return { measure, reached: rounded(reached), bound: `at most ${rounded(most)}`, met: reached <= most };
}
