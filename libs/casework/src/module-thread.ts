import { parentPort, workerData } from 'node:worker_threads';

const { url, input } = workerData as { url: string; input: string };
const { default: run } = (await import(url)) as { default?: unknown };
if (typeof run !== 'function') throw new TypeError('its default export is not a function');
const output: unknown = await (run as (input: unknown) => unknown)(JSON.parse(input));
parentPort?.postMessage(JSON.stringify(output ?? {}));
