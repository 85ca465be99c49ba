import type { Access } from './reads.js';

/** An argument that policies only ever compare with these whole numbers. */
export interface Cuts {
  path: string[];
  numbers: number[];
}

export function cutsOf(accesses: Access[]): Cuts[] {
  const found = new Map<string, Cuts>();
  for (const { path, against } of accesses) {
    if (against === undefined) continue;
    const name = JSON.stringify(path);
    if (!found.has(name)) found.set(name, { path, numbers: [] });
    found.get(name)?.numbers.push(against);
  }
  const otherUses = accesses.filter(({ whole, against }) => whole && against === undefined);
  return [...found.values()].filter(
    ({ path }) => !otherUses.some((use) => use.path.every((name, at) => name === path[at])),
  );
}

/**
 * A copy of `args` in which each argument that has cuts is replaced by its rank among them. Two numbers of one
 * rank fare alike in every comparison, so `amount > 5000` has three verdicts to remember, and not one for each amount.
 */
export function ranked(args: unknown, cuts: Cuts[]): unknown {
  return cuts.reduce((value, each) => rankedAt(value, each, 0), args);
}

function rankedAt(value: unknown, cuts: Cuts, depth: number): unknown {
  const name = cuts.path[depth];
  if (name === undefined) {
    if (typeof value !== 'number') return value;
    return cuts.numbers.reduce((rank, number) => rank + Math.sign(value - number), 0);
  }
  if (typeof value !== 'object' || value === null || Array.isArray(value) || !Object.hasOwn(value, name))
    return value;
  return { ...value, [name]: rankedAt((value as Record<string, unknown>)[name], cuts, depth + 1) };
}
