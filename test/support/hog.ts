const HOG = `import { isMainThread } from 'node:worker_threads';
const hold = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
if (isMainThread) process.once('SIGUSR2', () => setInterval(hold, 1).unref());`;

/** With this environment, SIGUSR2 makes a gateway's first thread busy, on a machine of any speed. */
export const HOGGED = { NODE_OPTIONS: `--import data:text/javascript,${encodeURIComponent(HOG)}` };
