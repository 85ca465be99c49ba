import { randomInt } from 'node:crypto';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, InvalidArgumentError, Option } from 'commander';
import { Agent, setGlobalDispatcher } from 'undici';
import { KEEP_ALIVE } from '#libs/auth';
import { writeFiles } from '#libs/testkit';
import { checkFaults, checkRolling } from './checker.js';
import { type Fault, FAULTS, nameOf } from './plan.js';
import { reportOf } from './report.js';
import { runFaults, runRolling } from './run.js';
import { Stage } from './stage.js';

interface Flags {
  seed?: number;
  calls: number;
  only?: Fault[];
  cluster?: true;
  rolling?: true;
  withoutFence?: true;
}

const wholeFrom = (min: number) => (text: string) => {
  if (/^\d{1,9}$/.test(text) && Number(text) >= min) return Number(text);
  throw new InvalidArgumentError(`Give a whole number, from ${min} to 999999999.`);
};

function faultsNamed(words: string): Fault[] {
  const named = FAULTS.filter((fault) => words.split(',').some((word) => nameOf(fault).includes(word)));
  if (named.length > 0) return named;
  throw new InvalidArgumentError(`The faults are ${FAULTS.map(nameOf).join(', ')}.`);
}

const flags = new Command('npm run chaos --')
  .description(
    'Drives calls through two replicas of each service while faults strike, then checks the promises.',
  )
  .option('--seed <n>', 'draws the calls and the faults (default: any)', wholeFrom(0))
  .option('--calls <n>', 'how many calls to make', wholeFrom(200), 10_000)
  .option('--only <words>', 'only faults whose names hold one of these, such as "pause,redis"', faultsNamed)
  .addOption(
    new Option('--rolling', 'no faults, but a rolling restart that must fail no call').conflicts('only'),
  )
  .option('--cluster', 'on a Redis Cluster of three masters')
  .option('--without-fence', 'take the fence out of dispatch, to see the checker fail')
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
  .parse()
  .opts<Flags>();

const { seed = randomInt(1e6), calls, only: faults = FAULTS } = flags;
const tell = (news: string): void => console.error(`${process.uptime().toFixed(0).padStart(4)} s  ${news}`);
const hook = new URL('without-fence.js', import.meta.url);
const env: Record<string, string> = flags.withoutFence ? { NODE_OPTIONS: `--import=${hook.href}` } : {};
const [run, check] = flags.rolling ? [runRolling, checkRolling] : [runFaults, checkFaults];

// Callers drop idle connections within the stop delay, as the docs ask of clients.
setGlobalDispatcher(new Agent(KEEP_ALIVE));
const stage = new Stage();
// Callers may still be waiting, so the process is ended and not left to end.
const leave = (code: number): Promise<never> => stage.stop().then(() => process.exit(code));
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => void leave(130));
process.on('uncaughtException', (error) => {
  console.error(error);
  void leave(2);
});

tell(`seed ${seed}: starting`);
const history = await run(stage, { seed, calls, faults, cluster: flags.cluster ?? false, env, tell });
const verdict = await check(history);
const { logs } = stage.fleet;
console.log(reportOf(history, verdict, logs));
const passed = Object.values(verdict).every((against) => against.length === 0);
if (!passed) {
  const folder = await mkdtemp(join(tmpdir(), `counterfoil-chaos-${seed}-`));
  const { ledger, ...rest } = history;
  await writeFiles(folder, {
    'history.json': JSON.stringify({ verdict, ...rest }),
    'ledger.jsonl': ledger.text,
    'logs.jsonl': logs,
  });
  console.log(`\nThe history, the ledger and the logs are in ${folder}`);
}
tell(`seed ${seed}: ${passed ? 'passed' : 'failed'}`);
await leave(passed ? 0 : 1);
