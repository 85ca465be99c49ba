import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Worker } from 'node:worker_threads';
import { within } from '#libs/async';
import { messageOf, MODULE_NAME } from '#libs/contracts';

const HEAP_MB_MAX = 256;

/** `output` is JSON text. */
export type ModuleResult = { output: string } | { fault: string };

/** `input` is JSON text. It throws only if `signal` aborts, and the module is then to be run again. */
export type RunModule = (
  name: string,
  input: string,
  bounds: { ms: number; signal: AbortSignal },
) => Promise<ModuleResult>;

/** Runs the modules in the operator's folder, each on a thread of its own, so that even a loop can be stopped. */
export function modulesIn(folder: string | undefined): RunModule {
  return async (name, input, { ms, signal }) => {
    if (folder === undefined) return { fault: 'COUNTERFOIL_CASE_MODULES is not set' };
    const files = /\.m?js$/.test(name) ? [name] : [`${name}.mjs`, `${name}.js`];
    const file = MODULE_NAME.test(name) && files.find((each) => existsSync(join(folder, each)));
    if (!file) return { fault: `the modules folder has no ${files.join(' or ')}` };

    const thread = new Worker(new URL('module-thread.js', import.meta.url), {
      workerData: { url: pathToFileURL(resolve(folder, file)).href, input },
      resourceLimits: { maxOldGenerationSizeMb: HEAP_MB_MAX },
      // Control's environment holds the admin token, and `up --json` owns stdout.
      env: {},
      stdout: true,
    });
    thread.stdout.resume();
    const stop = (): void => void thread.terminate();
    signal.addEventListener('abort', stop);
    const ending = new Promise<ModuleResult>((settle) => {
      thread
        .once('message', (output) => settle({ output: String(output) }))
        .on('error', (error) => settle({ fault: `the module threw: ${messageOf(error)}` }))
        .once('exit', () => settle({ fault: 'the module ended with no answer' }));
    });
    const result = await within(ms, ending);
    signal.removeEventListener('abort', stop);
    stop();
    signal.throwIfAborted();
    return result ?? { fault: `the module ran for more than ${Math.round(ms / 1000)} s` };
  };
}
