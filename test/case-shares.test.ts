import { parse, stringify } from 'yaml';
import { Gateway } from '#libs/testkit';
import { caseFiles } from './support/case-workspace.js';
import { caseRoutes, startWorker } from './support/cases.js';
import { exchange, modern } from './support/mcp-wire.js';

let gateway, worker;

beforeAll(async () => {
  worker = await startWorker();
  const files = caseFiles(worker.url, '');
  const { version, workspace, env, agents } = parse(files['workspace.yaml']);
  agents.clerk.requests_per_minute = 2;
  gateway = await Gateway.start({
    files: { ...files, 'workspace.yaml': stringify({ version, workspace, env, agents }) },
    // A key's share is then one stream.
    env: { COUNTERFOIL_MCP_STREAMS_MAX: '16' },
  });
});
afterAll(() => Promise.all([gateway?.stop(), worker.server.stop()]));

const open = (key, headers?) => gateway.edge(key, 'POST', '/v1/cases', { definition: 'nested' }, headers);
const tokenOf = async ({ body }) => (await worker.command(body.id, 'spawner')).credential;

it("opens cases no faster than their opener's rate, be it for a worker", async () => {
  const { key } = await gateway.createKey('clerk');
  const send = (name) => open(key, { 'idempotency-key': name });
  const first = await send('first');
  const spawner = caseRoutes(gateway, await tokenOf(first), first.body.id);
  const spawn = () => spawner('POST', '/sub-cases', { definition: 'empty' });
  const answers = [await spawn(), await spawn(), await send('first'), await send('second')];
  expect(answers.map(({ status }) => status)).toEqual([201, 429, 201, 429]);
  expect(Number(answers[3].headers.get('retry-after'))).toBeGreaterThan(0);
});

it("counts a worker's listening stream under the key that opened its case", async () => {
  const [one, other] = [await gateway.createKey('underwriter'), await gateway.createKey('underwriter')];
  const listen = modern({
    message: { id: 1, method: 'subscriptions/listen', params: { notifications: {} } },
  });
  const [streams, statuses] = [[], []];
  for (const { key } of [one, one, other]) {
    streams.push(exchange(gateway.url, await tokenOf(await open(key)), listen));
    statuses.push((await streams.at(-1).response).status);
  }
  for (const { hangUp } of streams) hangUp();
  expect(statuses).toEqual([200, 429, 200]);
});
