import assert from 'node:assert/strict';
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { eventually, Vendor } from '#libs/testkit';
import { compare } from './compare.js';
import type { Target } from './load.js';
import { usageOfTree } from './processes.js';
import { type Gateway, startGateway, startPeer, stopAll } from './subjects.js';
import { mcpCall, TOOLS } from './workload.js';

const COST_RATIO_MAX = 1.2;
// Enough that no key is used twice within the half second for which edge remembers one.
const KEYS_MAX = 500;
const AT_ONCE = 32;
const SETTLING_MS_MAX = 300_000;

const { values } = parseArgs({
  options: {
    cases: { type: 'string', default: '10000' },
    rounds: { type: 'string', default: '4' },
    seconds: { type: 'string', default: '6' },
    'warm-up': { type: 'string', default: '12' },
  },
});
const count = Number(values.cases);

/** Each worker's call must also fit the scope of its case. */
function caseFiles(workerUrl: string): Record<string, string> {
  return {
    'cases/order.yaml': `name: order
authorization: { admin: [buyers] }
bindings:
  - name: buy
    capability: purchasing
    worker: { url: "${workerUrl}", allow_private: true }
    tools: ["shop.*"]
    budget_usd: 10
`,
    'policies/cases.cedar': `forbid (principal, action == Action::"shop.createOrder", resource)
when { context has case && context.args.body.sku != context.case.scope.sku };
`,
  };
}

async function times<T>(length: number, make: (n: number) => Promise<T>): Promise<T[]> {
  const made: T[] = [];
  let next = 0;
  const lane = async (): Promise<void> => {
    while (next < length) made.push(await make(next++));
  };
  await Promise.all(Array.from({ length: AT_ONCE }, lane));
  return made;
}

/** Opens the cases as an agent does, and gives the tokens that their COMMANDs brought. */
async function openCases({ client, key, pid }: Gateway, worker: Vendor): Promise<string[]> {
  const tokens = new Set<string>();
  worker.respond = ({ body }, response) => {
    tokens.add((JSON.parse(body) as { credential: string }).credential);
    worker.seen.length = 0;
    response.end();
  };
  const [startedAt, before] = [performance.now(), usageOfTree(pid)];
  await times(count, async (n) => {
    const opening = { definition: 'order', scope: { sku: 'kettle', customer: `customer-${n}` } };
    const { status, text } = await client.edge(key, 'POST', '/v1/cases', opening);
    assert.equal(status, 201, text);
  });
  await eventually(() => assert.equal(tokens.size, count, 'some COMMANDs did not arrive'), SETTLING_MS_MAX);
  const seconds = (performance.now() - startedAt) / 1000;
  const cpuMs = (usageOfTree(pid).cpuMs - before.cpuMs) / count;
  console.log(
    `Opened ${count} cases and got their tokens in ${seconds.toFixed(0)} s, at ${cpuMs.toFixed(1)} ms of CPU each.`,
  );
  return [...tokens];
}

console.log(`${cpus().length} x ${cpus()[0]?.model ?? 'CPU'}, Node.js ${process.version}`);
const worker = await Vendor.start();
try {
  const { url: vendorUrl } = await startPeer('vendor');
  const gateway = await startGateway(vendorUrl, [], caseFiles(worker.url));
  const tokens = await openCases(gateway, worker);
  const keys = await times(
    Math.min(count, KEYS_MAX),
    async () => (await gateway.client.createKey('buyer')).key,
  );
  const over = (credentials: string[]): Target => ({
    subject: gateway,
    request: (n) => mcpCall(TOOLS.plain, credentials[n % credentials.length] ?? '', n),
  });
  const {
    workers: { share: workers },
  } = await compare(
    `MCP tools/call with ${count} open cases, by their workers and by ${keys.length} keys,`,
    { keys: over(keys), workers: over(tokens) },
    'keys',
    {
      vendorUrl,
      rounds: Number(values.rounds),
      seconds: Number(values.seconds),
      warmUpSeconds: Number(values['warm-up']),
    },
  );
  const ratio = 1 / workers;
  console.log(`A worker's call costs ${ratio.toFixed(2)} times a key's.`);
  if (ratio > COST_RATIO_MAX) {
    console.log(`That is above its ceiling of ${COST_RATIO_MAX}.`);
    process.exitCode = 1;
  }
} finally {
  await stopAll();
  await worker.stop();
}
