import { fork } from 'node:child_process';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import type { Environment, RunningService, ServiceName } from '#libs/runtime';
import { Supervisor } from './supervisor.js';

const BIN = join(createRequire(import.meta.url).resolve('#package'), '../cli/bin.js');
const UNWRITTEN_BYTES_MAX = 16 * 2 ** 20;
const DRAIN_MS_UNLESS_SET = 20_000;
const EXIT_GRACE_MS = 10_000;

/** Runs `counterfoil serve NAME` as a child, and again on the same port whenever it dies. */
export async function startChild(
  name: ServiceName,
  env: Environment,
): Promise<RunningService & { pid?: number }> {
  let url = '';
  const supervisor = new Supervisor(name, () => {
    const child = fork(BIN, ['serve', name], {
      env: { ...env, ...(url && { COUNTERFOIL_PORT: new URL(url).port || '80' }) },
      // Out of reach of Ctrl-C, so that services stop in order. A child stops itself if its channel closes.
      detached: true,
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
    // Whole lines only, and a reader that falls behind loses some, as it does with one process.
    createInterface(child.stderr as Readable).on('line', (line) => {
      if (process.stderr.writableLength < UNWRITTEN_BYTES_MAX) process.stderr.write(`${line}\n`);
    });
    const listening = new Promise<{ url: string }>((resolve) => child.once('message', resolve));
    return { child, ready: async () => ({ url } = await listening), output: () => '' };
  });
  await supervisor.start();
  const drainMs = Number(env.COUNTERFOIL_DRAIN_MS ?? DRAIN_MS_UNLESS_SET);
  return { url, pid: supervisor.pid, stop: () => supervisor.stop(drainMs + EXIT_GRACE_MS) };
}
