import { type Figures, measure, quantile, type Target } from './load.js';

const CONNECTIONS = 64;
// On two busy cores, the optimising compiler needs this long.
const WARM_UP_SECONDS = 25;

export interface Setting {
  vendorUrl: string;
  rounds: number;
  seconds: number;
  warmUpSeconds?: number;
}

export interface Compared {
  /** Of the baseline's throughput. */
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
  }));
  for (const { target } of rows) await measure(target, CONNECTIONS, warmUpSeconds);
  // Targets take turns, so that a slow minute of the machine falls on all of them.
  for (let round = 1; round <= rounds; round++) {
    console.error(`round ${round} of ${rounds}`);
    for (const { target, busy, alone } of rows) {
      busy.push(await measure(target, CONNECTIONS, seconds));
      alone.push(await measure(target, 1, 2));
    }
  }

  const rates = Object.fromEntries(rows.map(({ name, busy }) => [name, median(busy, 'callsPerSecond')]));
  const shareOf = (name: string): number => (rates[name] ?? NaN) / (rates[baseline] ?? NaN);
  const round = (value: number, digits: number): number => Number(value.toFixed(digits));
  const columnsOf = ({ name, busy, alone }: (typeof rows)[number]): object => ({
    'calls/s': round(median(busy, 'callsPerSecond'), 0),
    [`of ${baseline}`]: round(shareOf(name), 2),
    'CPU ms/call': round(median(busy, 'cpuMsPerCall'), 2),
    'p50 ms': round(median(busy, 'p50Ms'), 1),
    'p99 ms': round(median(busy, 'p99Ms'), 1),
    'p50 ms, 1 connection': round(median(alone, 'p50Ms'), 2),
    'RSS MB': round(median(busy, 'residentMb'), 0),
  });
  console.log(`${title} on ${CONNECTIONS} connections: medians of ${rounds} rounds of ${seconds} s`);
  console.table(Object.fromEntries(rows.map((row) => [row.name, columnsOf(row)])));
  const comparedOf = ({ name, busy, alone }: (typeof rows)[number]): Compared => ({
    share: shareOf(name),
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
