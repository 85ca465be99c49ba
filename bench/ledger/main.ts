import assert from 'node:assert/strict';
import { rm } from 'node:fs/promises';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { scratchFolder } from '#libs/testkit';
import { quantile } from '../load.js';
import type { Cost } from '../cost.js';
import { exportAndVerify } from './audit.js';
import { BATCH_SIZE, FilledLedger } from './filled.js';

const ROUNDS = 7;
const ROUND_SIZE = 20 * BATCH_SIZE;
const FILL_STEP = 100_000;
const PROOFS = 500;
const APPEND_RATIO_MIN = 0.5;
const PEAK_MB_MAX = 300;
// Deeper indexes and a colder cache, over what the tree's own height explains.
const PROOF_SLACK = 2;

const { values } = parseArgs({ options: { entries: { type: 'string', default: '1000000' } } });
const entries = Number(values.entries);
assert(Number.isSafeInteger(entries) && entries >= ROUND_SIZE, `--entries must be ${ROUND_SIZE} or more`);

const folder = await scratchFolder();
const urlOf = (name: string): string => `sqlite:${join(folder, `${name}.db`)}`;
const median = (figures: number[]): number => quantile(figures, 0.5);
const round = (value: number, digits = 0): number => Number(value.toFixed(digits));

function report(claim: string, holds: boolean): void {
  console.log(`${holds ? 'holds' : 'FAILS'}: ${claim}`);
  if (!holds) process.exitCode = 1;
}

try {
  const full = new FilledLedger(urlOf('full'));
  for (let size = 0; size < entries; size += FILL_STEP) {
    const rate = await full.append(Math.min(FILL_STEP, entries - size));
    console.error(`${full.head?.size ?? 0} entries, ${round(rate)} a second`);
  }

  const fresh = Array.from({ length: ROUNDS }, (_, at) => new FilledLedger(urlOf(`empty-${at}`)));
  const [small, large] = [fresh[0] as FilledLedger, full].map((ledger) => ({
    ledger,
    rates: [] as number[],
    proofs: [] as { ms: number; hashes: number }[],
  })) as [Subject, Subject];
  // They take turns, so that a slow minute of the machine falls on both.
  for (const empty of fresh) {
    small.rates.push(await empty.append(ROUND_SIZE));
    large.rates.push(await full.append(ROUND_SIZE));
  }
  for (let count = 0; count < PROOFS; count++)
    for (const { ledger, proofs } of [small, large]) proofs.push(await ledger.prove());
  const [few, many] = [await figuresOf(small), await figuresOf(large)];
  for (const { database } of [...fresh, full]) await database.close();
  const { fileMb, ...costs } = await exportAndVerify(
    urlOf('full'),
    join(folder, 'export.jsonl'),
    many.entries,
  );

  console.log(`${cpus().length} x ${cpus()[0]?.model ?? 'CPU'}, Node.js ${process.version}`);
  console.log(
    `SQLite, synchronous=FULL, batches of ${BATCH_SIZE}; medians of ${ROUNDS} rounds and ${PROOFS} proofs`,
  );
  console.table({ 'begun empty': few, filled: many });
  console.log(`The export is ${round(fileMb)} MB.`);
  const rowOf = ([name, { seconds, peakMb }]: [string, Cost]) => [
    name,
    { seconds: round(seconds, 1), 'peak MB': round(peakMb) },
  ];
  console.table(Object.fromEntries(Object.entries(costs).map(rowOf)));

  const appendRatio = many['appends/s'] / few['appends/s'];
  report(
    `appends run at ${round(appendRatio, 2)} of the empty rate (${APPEND_RATIO_MIN} or more)`,
    appendRatio >= APPEND_RATIO_MIN,
  );
  const hashesMax = Math.ceil(Math.log2(many.entries)) + 1;
  report(
    `a proof has up to ${many['proof hashes']} hashes (${hashesMax} at most)`,
    many['proof hashes'] <= hashesMax,
  );
  const proofRatio = many['proof ms'] / few['proof ms'];
  const proofRatioMax = (PROOF_SLACK * Math.log2(many.entries)) / Math.log2(few.entries);
  report(
    `a proof takes ${round(proofRatio, 2)} times as long in ${round(many.entries / few.entries)} times the entries (${round(proofRatioMax, 2)} at most)`,
    proofRatio <= proofRatioMax,
  );
  const peakMb = Math.max(...Object.values(costs).map((cost) => cost.peakMb));
  report(
    `no process passed ${round(peakMb)} MB to export or verify (under ${PEAK_MB_MAX})`,
    peakMb < PEAK_MB_MAX,
  );
} finally {
  await rm(folder, { recursive: true });
}

interface Subject {
  ledger: FilledLedger;
  rates: number[];
  proofs: { ms: number; hashes: number }[];
}

async function figuresOf({ ledger, rates, proofs }: Subject) {
  return {
    entries: ledger.head?.size ?? 0,
    'appends/s': round(median(rates)),
    'proof ms': round(median(proofs.map(({ ms }) => ms)), 3),
    'proof hashes': Math.max(...proofs.map(({ hashes }) => hashes)),
    'slowest search ms': round(await ledger.search(), 1),
  };
}
