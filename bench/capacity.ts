import assert from 'node:assert/strict';
import { cpus } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { LocalPostgres, LocalRedis } from '#libs/testkit';
import { measure } from './load.js';
import { usageOfTree } from './processes.js';
import { StoreMeter } from './stores.js';
import { startGateway, startPeer, stopAll } from './subjects.js';
import { chatCall, mcpCall, type Request, TOOLS } from './workload.js';

/** Longer than the services take to finish the calls that were open when the load ended. */
const SETTLE_MS = 3000;

const { values } = parseArgs({
  options: {
    seconds: { type: 'string', default: '20' },
    'warm-up': { type: 'string', default: '15' },
    connections: { type: 'string', default: '64' },
  },
});

console.log(`${cpus().length} x ${cpus()[0]?.model ?? 'CPU'}, Node.js ${process.version}`);
const [redis, postgres] = [await LocalRedis.start(), await LocalPostgres.start()];
try {
  assert(postgres, 'This needs PostgreSQL to be installed.');
  const { url: vendorUrl } = await startPeer('vendor');
  const env = { REDIS_URL: redis.url, DATABASE_URL: postgres.url };
  const gateway = await startGateway(vendorUrl, ['--split'], {}, env);
  const stores = await StoreMeter.open(redis.url, postgres.url);
  const read = async (): Promise<Record<string, number>> => {
    await sleep(SETTLE_MS);
    const services = Object.entries(gateway.pids ?? {}).map(
      ([name, pid]) => [`${name}, CPU ms`, usageOfTree(pid).cpuMs] as const,
    );
    return { ...Object.fromEntries(services), ...(await stores.read()) };
  };
  const kinds: Record<string, (n: number) => Request> = {
    tool: (n) => mcpCall(TOOLS.plain, gateway.key, n),
    destructive: (n) => mcpCall(TOOLS.destructive, gateway.key, n),
    model: (n) => chatCall(gateway.key, n),
  };

  const table: Record<string, Record<string, number>> = {};
  for (const [kind, request] of Object.entries(kinds)) {
    let calls = 0;
    const target = { subject: gateway, request: (n: number) => (calls++, request(n)) };
    await measure(target, Number(values.connections), Number(values['warm-up']));
    const before = await read();
    calls = 0;
    const { callsPerSecond } = await measure(target, Number(values.connections), Number(values.seconds));
    for (const [name, total] of Object.entries(await read()))
      (table[name] ??= {})[kind] = Number(((total - (before[name] ?? NaN)) / calls).toPrecision(3));
    (table['calls a second'] ??= {})[kind] = Math.round(callsPerSecond);
  }
  console.log('The cost of one call:');
  console.table(table);
  await stores.close();
} finally {
  await stopAll();
  await Promise.all([redis.stop(), postgres?.stop()]);
}
