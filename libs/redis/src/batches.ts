import { setImmediate as nextTurn } from 'node:timers/promises';
import { oncePer } from '#libs/contracts';
import { errorOf } from './errors.js';
import { Script } from './script.js';

// Redis does nothing else during a script, and holds all of its arguments at once.
const RUNS_MAX = 128;
const LENGTH_MAX = 2 ** 20;

/** Commands of one turn share a write, and so one fsync in Redis. A batch has had its turn, and goes at once. */
export const PIPELINING = { enableAutoPipelining: true, autoPipeliningIgnoredCommands: ['evalsha'] };

type Argument = string | number;

/**
 * Runs a script's body many times. A key that the runs share is sent once, and the first argument says which
 * keys and how many arguments each run takes. A run that fails leaves its error in its own place.
 */
const batchFormOf = oncePer(
  ({ role, body, prelude }: Script) =>
    new Script(
      role,
      `local function runOne(KEYS, ARGV) ${body}
end
local answers, taken = {}, 1
for at, run in ipairs(cjson.decode(ARGV[1])) do
  local keys, args = {}, {}
  for i = 2, #run do keys[i - 1] = KEYS[run[i]] end
  for i = 1, run[1] do args[i] = ARGV[taken + i] end
  taken = taken + run[1]
  local ran, answer = pcall(runOne, keys, args)
  if not ran then answer = {err = type(answer) == 'table' and answer.err or tostring(answer)} end
  answers[at] = answer or false
end
return answers`,
      prelude,
    ),
);

interface Run {
  resolve: (reply: never) => void;
  reject: (error: Error) => void;
}

class Batch {
  /** Each with its place, from 1. */
  readonly keys = new Map<string, number>();
  readonly args: Argument[] = [];
  readonly layout: number[][] = [];
  readonly runs: Run[] = [];
  private length = 0;

  constructor(readonly script: Script) {}

  get isFull(): boolean {
    return this.runs.length >= RUNS_MAX || this.length >= LENGTH_MAX;
  }

  add(keys: string[], args: Argument[], run: Run): void {
    const layout = [args.length];
    for (const key of keys) {
      if (!this.keys.has(key)) this.keys.set(key, this.keys.size + 1);
      layout.push(this.keys.get(key) as number);
    }
    for (const arg of args) {
      this.args.push(arg);
      if (typeof arg === 'string') this.length += arg.length;
    }
    this.layout.push(layout);
    this.runs.push(run);
  }
}

/**
 * Makes one command of the runs of a script in one partition that are asked for in one turn, or while Redis
 * works on the last. No timer holds back a lone run.
 */
export class Batches {
  private readonly waiting: Batch[] = [];
  private isDraining = false;

  constructor(
    private readonly send: (script: Script, keys: string[], args: Argument[]) => Promise<unknown[]>,
  ) {}

  run<T>(script: Script, keys: string[], args: Argument[]): Promise<T> {
    let batch = this.waiting.findLast((each) => each.script === script);
    if (!batch || batch.isFull) this.waiting.push((batch = new Batch(script)));
    if (!this.isDraining) void this.drain();
    return new Promise((resolve, reject) => batch.add(keys, args, { resolve, reject }));
  }

  private async drain(): Promise<void> {
    this.isDraining = true;
    while (this.waiting.length > 0) {
      await nextTurn();
      await Promise.all(this.waiting.splice(0).map((batch) => this.settle(batch)));
    }
    this.isDraining = false;
  }

  private async settle({ script, keys, args, layout, runs }: Batch): Promise<void> {
    try {
      const replies = await this.send(
        batchFormOf(script),
        [...keys.keys()],
        [JSON.stringify(layout), ...args],
      );
      for (const [at, { resolve, reject }] of runs.entries()) {
        const reply = replies[at];
        if (reply instanceof Error) reject(errorOf(reply));
        else resolve(reply as never);
      }
    } catch (error) {
      for (const { reject } of runs) reject(error as Error);
    }
  }
}
