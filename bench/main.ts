import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { modelCalls } from './model-calls.js';
import { openStreams } from './open-streams.js';
import { startPeer, stopAll } from './subjects.js';
import { toolCalls } from './tool-calls.js';

const PARTS = { tools: toolCalls, models: modelCalls, streams: openStreams };

const { values } = parseArgs({
  options: {
    rounds: { type: 'string', default: '3' },
    seconds: { type: 'string', default: '8' },
    only: { type: 'string' },
  },
});
const parts = Object.entries(PARTS).filter(([name]) => name === (values.only ?? name));
if (parts.length === 0) throw new Error(`--only takes one of ${Object.keys(PARTS).join(', ')}`);

console.log(`${cpus().length} x ${cpus()[0]?.model ?? 'CPU'}, Node.js ${process.version}`);
for (const [, part] of parts) {
  try {
    const { url: vendorUrl } = await startPeer('vendor');
    const miss = await part({ vendorUrl, rounds: Number(values.rounds), seconds: Number(values.seconds) });
    if (miss) {
      console.log(miss);
      process.exitCode = 1;
    }
  } finally {
    await stopAll();
  }
}
