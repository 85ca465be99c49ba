import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import type { Goal } from './goals.js';
import { modelCalls } from './model-calls.js';
import { openStreams } from './open-streams.js';
import { scale } from './scale.js';
import { soak } from './soak.js';
import { start } from './start.js';
import { startPeer, stopAll } from './subjects.js';
import { toolCalls } from './tool-calls.js';

const PARTS = { start, tools: toolCalls, models: modelCalls, scale, streams: openStreams, soak };

const { values } = parseArgs({
  options: {
    rounds: { type: 'string', default: '5' },
    seconds: { type: 'string', default: '4' },
    'warm-up': { type: 'string' },
    'soak-minutes': { type: 'string', default: '30' },
    only: { type: 'string' },
  },
});
const wanted = values.only?.split(',') ?? Object.keys(PARTS);
if (!wanted.every((name) => Object.hasOwn(PARTS, name)))
  throw new Error(`--only takes any of ${Object.keys(PARTS).join(',')}`);

console.log(`${cpus().length} x ${cpus()[0]?.model ?? 'CPU'}, Node.js ${process.version}`);
const goals: Goal[] = [];
for (const name of wanted) {
  try {
    const setting = {
      vendorUrl: (await startPeer('vendor')).url,
      rounds: Number(values.rounds),
      seconds: Number(values.seconds),
      warmUpSeconds: values['warm-up'] ? Number(values['warm-up']) : undefined,
      soakMinutes: Number(values['soak-minutes']),
    };
    goals.push(...(await PARTS[name as keyof typeof PARTS](setting)));
  } finally {
    await stopAll();
  }
}
console.table(Object.fromEntries(goals.map(({ measure, ...rest }) => [measure, rest])));
if (goals.some(({ met }) => !met)) process.exitCode = 1;
