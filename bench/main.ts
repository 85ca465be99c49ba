import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { type Figures, measure, quantile } from './load.js';
import { startGateway, startPeer, type Subject } from './subjects.js';
import { TOOLS } from './workload.js';

const CONNECTIONS = 64;
const WARM_UP_SECONDS = 8;
const FLOOR = 0.3;

interface Row {
  name: string;
  subject: Subject;
  tool: string;
  busy: Figures[];
  alone: Figures[];
}

const { values } = parseArgs({
  options: { rounds: { type: 'string', default: '3' }, seconds: { type: 'string', default: '8' } },
});
const [rounds, seconds] = [Number(values.rounds), Number(values.seconds)];
const median = (runs: Figures[], figure: keyof Figures): number =>
  quantile(
    runs.map((run) => run[figure]),
    0.5,
  );
const running: Subject[] = [];
const receipts = new Map<Subject, Set<string>>();

async function started(starting: Promise<Subject>): Promise<Subject> {
  running.push(await starting);
  return starting;
}

async function run({ subject, tool }: Row, connections: number, forSeconds: number): Promise<Figures> {
  const ids = receipts.get(subject) ?? new Set();
  receipts.set(subject, ids);
  return measure(subject, { tool, connections, seconds: forSeconds }, ids);
}

function print(rows: Row[], ratioOf: (row: Row) => number): void {
  console.log(`${cpus().length} x ${cpus()[0]?.model ?? 'CPU'}, Node.js ${process.version}`);
  console.log(`MCP tools/call on ${CONNECTIONS} connections: medians of ${rounds} rounds of ${seconds} s`);
  const round = (value: number, digits: number): number => Number(value.toFixed(digits));
  const columnsOf = (row: Row): object => ({
    'calls/s': round(median(row.busy, 'callsPerSecond'), 0),
    'of SDK proxy': round(ratioOf(row), 2),
    'CPU ms/call': round(median(row.busy, 'cpuMsPerCall'), 2),
    'p50 ms': round(median(row.busy, 'p50Ms'), 1),
    'p99 ms': round(median(row.busy, 'p99Ms'), 1),
    'p50 ms, 1 connection': round(median(row.alone, 'p50Ms'), 2),
    'RSS MB': round(median(row.busy, 'residentMb'), 0),
  });
  console.table(Object.fromEntries(rows.map((row) => [row.name, columnsOf(row)])));
}

try {
  const { url: vendorUrl } = await started(startPeer('vendor'));
  const rowOf = (name: string, subject: Subject, tool = TOOLS.plain): Row => ({
    name,
    subject,
    tool,
    busy: [],
    alone: [],
  });
  const sdk = rowOf('bare MCP SDK proxy', await started(startPeer('sdk-proxy', vendorUrl)));
  const up = rowOf('up', await started(startGateway(vendorUrl, [])));
  const rows = [
    rowOf('bare proxy', await started(startPeer('bare-proxy', vendorUrl))),
    sdk,
    up,
    rowOf('up, destructive', up.subject, TOOLS.destructive),
    rowOf('up --split', await started(startGateway(vendorUrl, ['--split']))),
  ];
  for (const row of rows) await run(row, CONNECTIONS, WARM_UP_SECONDS);
  // Subjects take turns, so that a slow minute of the machine falls on all of them.
  for (let round = 1; round <= rounds; round++) {
    console.error(`round ${round} of ${rounds}`);
    for (const row of rows) {
      row.busy.push(await run(row, CONNECTIONS, seconds));
      row.alone.push(await run(row, 1, 2));
    }
  }
  for (const [subject, ids] of receipts) await subject.checkReceipts?.(ids);

  const ratioOf = ({ busy }: Row): number =>
    median(busy, 'callsPerSecond') / median(sdk.busy, 'callsPerSecond');
  print(rows, ratioOf);
  console.log(
    `Every answer was a success, and all ${[...receipts.values()].reduce((sum, ids) => sum + ids.size, 0)} receipts are in their ledgers.`,
  );
  if (ratioOf(up) < FLOOR) {
    console.log(`up is below its floor of ${FLOOR} times the SDK proxy's throughput.`);
    process.exitCode = 1;
  }
} finally {
  await Promise.all(running.map((subject) => subject.stop()));
}
