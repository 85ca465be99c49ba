import assert from 'node:assert/strict';
import { type Figures, measure, quantile, type Target } from './load.js';

const CONNECTIONS = 64;
// On two busy cores, the optimising compiler needs this long.
const WARM_UP_SECONDS = 25;
const ALONE_ROUNDS = 3;

export interface Setting {
  vendorUrl: string;
  rounds: number;
  seconds: number;
  warmUpSeconds?: number;
}

export interface Compared {
  /** Of the baseline's throughput: the median of the rounds' ratios. */
  share: number;
  cpuMsPerCall: number;
  /** The median on one connection. */
  aloneMs: number;
}

/** Measures and prints each target. */
export async function compare<Name extends string>(
  title: string,
  targets: Record<Name, Target>,
  baseline: NoInfer<Name>,
  { rounds, seconds, warmUpSeconds = WARM_UP_SECONDS }: Setting,
): Promise<Record<Name, Compared>> {
  const rows = Object.entries<Target>(targets).map(([name, target]) => ({
    name,
    target,
    busy: [] as Figures[],
    alone: [] as Figures[],
    shares: [] as number[],
  }));
  const base = rows.find(({ name }) => name === baseline);
  assert(base);
  await measure(base.target, CONNECTIONS, warmUpSeconds);
  // One pair at a time: a process that has idled for a minute takes seconds to get back to speed.
  for (const row of rows.filter((each) => each !== base)) {
    console.error(`${row.name} beside ${baseline}`);
    await measure(row.target, CONNECTIONS, warmUpSeconds);
    await measure(base.target, CONNECTIONS, seconds);
    // The two take turns, so that a slow minute of the machine falls on both.
    for (let round = 0; round < rounds; round++) {
      const [own, other] = [
        await measure(row.target, CONNECTIONS, seconds),
        await measure(base.target, CONNECTIONS, seconds),
      ];
      row.busy.push(own);
      base.busy.push(other);
      row.shares.push(own.callsPerSecond / other.callsPerSecond);
    }
    for (let round = 0; round < ALONE_ROUNDS; round++)
      for (const { target, alone } of [row, base]) alone.push(await measure(target, 1, 1));
  }
  base.shares.push(1);

  const round = (value: number, digits: number): number => Number(value.toFixed(digits));
  const columnsOf = ({ busy, alone, shares }: (typeof rows)[number]): object => ({
    'calls/s': round(median(busy, 'callsPerSecond'), 0),
    [`of ${baseline}`]: round(quantile(shares, 0.5), 2),
    range: [0, 1].map((end) => quantile(shares, end).toFixed(2)).join(' to '),
    'CPU ms/call': round(median(busy, 'cpuMsPerCall'), 2),
    'p50 ms': round(median(busy, 'p50Ms'), 1),
    'p99 ms': round(median(busy, 'p99Ms'), 1),
    'p50 ms, 1 connection': round(median(alone, 'p50Ms'), 2),
    'RSS MB': round(median(busy, 'residentMb'), 0),
  });
  console.log(`${title} on ${CONNECTIONS} connections: medians of ${rounds} rounds of ${seconds} s`);
  console.table(Object.fromEntries(rows.map((row) => [row.name, columnsOf(row)])));
  const comparedOf = ({ busy, alone, shares }: (typeof rows)[number]): Compared => ({
    share: quantile(shares, 0.5),
    cpuMsPerCall: median(busy, 'cpuMsPerCall'),
    aloneMs: median(alone, 'p50Ms'),
  });
  return Object.fromEntries(rows.map((row) => [row.name, comparedOf(row)])) as Record<Name, Compared>;
}

function median(runs: Figures[], figure: keyof Figures): number {
  return quantile(
    runs.map((run) => run[figure]),
    0.5,
  );
}
