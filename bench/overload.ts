import assert from 'node:assert/strict';
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { type Arrival, arrive } from './arrivals.js';
import { measure, quantile } from './load.js';
import { usageOfTree } from './processes.js';
import { type Gateway, startGateway, startPeer, stopAll } from './subjects.js';
import { chatCall, mcpCall, type Request, TOOLS, VENDOR_TOKEN, workspaceFiles } from './workload.js';

const QUIET_PER_SECOND = 2;
/** The gateway takes a flood for a burst at first, so these are reported apart. */
const ONSET_SECONDS = 10;
const AFTER_SECONDS = 20;
const MEMORY_GROWTH_MAX = 1.1;

const { values } = parseArgs({
  options: {
    models: { type: 'boolean', default: false },
    split: { type: 'boolean', default: false },
    times: { type: 'string', default: '10' },
    seconds: { type: 'string', default: '60' },
    'warm-up': { type: 'string', default: '15' },
  },
});
const seconds = Number(values.seconds);

const callsOf =
  (key: string) =>
  (n: number): Request =>
    values.models ? chatCall(key, n) : mcpCall(TOOLS.plain, key, n);

/** A second workspace in the same partition, with the same vendor. */
async function addQuietWorkspace({ client }: Gateway, vendorUrl: string): Promise<string> {
  const files = workspaceFiles(vendorUrl);
  files['workspace.yaml'] = files['workspace.yaml']?.replace('workspace: acme', 'workspace: quiet') ?? '';
  const send = async (method: string, path: string, body: object): Promise<Response> => {
    const response = await fetch(`${client.adminUrl}/admin/v1/workspaces/quiet${path}`, {
      method,
      headers: { authorization: `Bearer ${client.adminToken}`, 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
    assert(response.ok, `${method} ${path} answered ${response.status}`);
    return response;
  };
  await send('PUT', '', { files });
  await send('PUT', '/secrets/SHOP_TOKEN', { value: VENDOR_TOKEN });
  return ((await (await send('POST', '/keys', { agent: 'buyer' })).json()) as { key: string }).key;
}

function rowOf(arrivals: Arrival[]): object {
  const timesOf = (atOnset: boolean): number[] =>
    arrivals.filter(({ dueMs }) => dueMs < ONSET_SECONDS * 1000 === atOnset).map(({ ms }) => ms);
  const times = timesOf(false);
  return {
    calls: arrivals.length,
    'slowest at onset, ms': Math.round(quantile(timesOf(true), 1)),
    'then, a second': Math.round(times.length / (seconds - ONSET_SECONDS)),
    'p50 ms': Math.round(quantile(times, 0.5)),
    'p99 ms': Math.round(quantile(times, 0.99)),
  };
}

console.log(`${cpus().length} x ${cpus()[0]?.model ?? 'CPU'}, Node.js ${process.version}`);
try {
  const { url: vendorUrl } = await startPeer('vendor');
  const gateway = await startGateway(vendorUrl, values.split ? ['--split'] : []);
  const [loud, quiet] = [callsOf(gateway.key), callsOf(await addQuietWorkspace(gateway, vendorUrl))];
  await measure({ subject: gateway, request: loud }, 64, Number(values['warm-up']));
  const { callsPerSecond: capacity } = await measure({ subject: gateway, request: loud }, 64, 8);
  const offered = Math.round(capacity * Number(values.times));
  console.log(
    `Capacity is ${capacity.toFixed(0)} calls a second. One workspace sends ${offered} for ${seconds} s.`,
  );

  const residentMb: number[] = [];
  const sampling = setInterval(() => residentMb.push(usageOfTree(gateway.pid).residentBytes / 1e6), 1000);
  const [flood, others, after] = await Promise.all([
    arrive(gateway.url, loud, offered, seconds),
    arrive(gateway.url, quiet, QUIET_PER_SECOND, seconds),
    new Promise((over) => setTimeout(over, seconds * 1000)).then(() => {
      clearInterval(sampling);
      return arrive(gateway.url, loud, capacity / 4, AFTER_SECONDS);
    }),
  ]);

  const only = (arrivals: Arrival[], wanted: Arrival['kind']): Arrival[] =>
    arrivals.filter(({ kind }) => kind === wanted);
  const shed = only(flood, 'shed');
  console.table({
    'flood, served': rowOf(only(flood, 'served')),
    'flood, shed by edge': rowOf(shed.filter(({ hasReceipt }) => !hasReceipt)),
    'flood, shed by dispatch': rowOf(shed.filter(({ hasReceipt }) => hasReceipt)),
    'quiet workspace, served': rowOf(only(others, 'served')),
  });
  const third = Math.floor(residentMb.length / 3);
  const [first = NaN, middle = NaN, last = NaN] = [0, 1, 2].map((n) =>
    quantile(residentMb.slice(n * third, (n + 1) * third), 0.5),
  );
  console.log(`Memory by thirds: ${[first, middle, last].map((mb) => mb.toFixed(0)).join(', ')} MB.`);
  const lastBad = after.findLast(({ kind, ms }) => kind !== 'served' || ms > 1000)?.dueMs ?? 0;
  console.log(
    `From ${(lastBad / 1000).toFixed(1)} s after the flood, every call was served within a second.`,
  );

  const [odd] = only([...flood, ...others, ...after], 'other');
  const faults = [
    odd && `A call was neither served nor shed: ${odd.fault ?? ''}`,
    shed.length === 0 && 'Nothing was shed.',
    others.some(({ kind }) => kind !== 'served') && 'The quiet workspace was refused.',
    last > middle * MEMORY_GROWTH_MAX && 'Memory kept growing.',
    lastBad > AFTER_SECONDS * 1000 * 0.75 && 'The gateway did not recover.',
  ].filter((fault) => typeof fault === 'string');
  for (const fault of faults) console.log(fault);
  if (faults.length > 0) process.exitCode = 1;
} finally {
  await stopAll();
}
