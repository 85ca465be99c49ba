import type { ChildProcess } from 'node:child_process';
import { pause, within } from '#libs/async';
import { messageOf } from '#libs/contracts';
import { Failure } from '../exit.js';
import { note } from '../output.js';

const BACK_OFF_MS_MIN = 100;
const BACK_OFF_MS_MAX = 5000;
/** A process that has lived this long is restarted as if it had never died before. */
const STEADY_MS = 10_000;

export interface Launched {
  child: ChildProcess;
  /** Resolves once the process serves. `ended` aborts if it dies first. */
  ready: (ended: AbortSignal) => Promise<unknown>;
  /** Its last words, for when it dies before that. */
  output: () => string;
}

/** Keeps one child process running, from a first start that succeeds until `stop`. */
export class Supervisor {
  private readonly stopping = new AbortController();
  private child?: ChildProcess;
  private ended = Promise.resolve('');

  constructor(
    private readonly name: string,
    private readonly launch: () => Launched,
  ) {}

  get pid(): number | undefined {
    return this.child?.pid;
  }

  async start(): Promise<void> {
    await this.launchOnce();
    void this.restartForever();
  }

  /** Asks the process to end, and kills it after `graceMs`. */
  async stop(graceMs: number): Promise<void> {
    this.stopping.abort();
    this.child?.kill('SIGTERM');
    if ((await within(graceMs, this.ended)) === undefined) this.child?.kill('SIGKILL');
    await this.ended;
  }

  private async launchOnce(): Promise<void> {
    const { child, ready, output } = this.launch();
    const gone = new AbortController();
    this.child = child;
    this.ended = new Promise<string>((resolve) => {
      child.on('error', (error) => resolve(error.message));
      child.on('close', (code, signal) => resolve(signal ?? `exit code ${String(code)}`));
    }).finally(() => gone.abort());
    const how = await Promise.race([this.ended, ready(gone.signal).then(() => undefined)]);
    if (how !== undefined)
      throw new Failure(`${this.name} ended before it was ready (${how}).\n${output()}`.trim());
  }

  private async restartForever(): Promise<void> {
    const { signal } = this.stopping;
    const stopped = (): boolean => signal.aborted;
    for (let waitMs = 0; ;) {
      const since = performance.now();
      const how = await this.ended;
      if (stopped()) return;
      if (performance.now() - since > STEADY_MS) waitMs = 0;
      waitMs = Math.min(Math.max(waitMs * 2, BACK_OFF_MS_MIN), BACK_OFF_MS_MAX);
      note(`${this.name} ended (${how}). It starts again in ${waitMs} ms.`);
      await pause(waitMs, signal);
      if (stopped()) return;
      await this.launchOnce().then(
        () => note(`${this.name} is running again, as process ${String(this.pid)}.`),
        (error: unknown) => stopped() || note(messageOf(error)),
      );
    }
  }
}
