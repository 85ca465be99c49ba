import { revocableOf } from '#libs/contracts';
import { runErrand } from './errand.js';

const BROKER = { name: 'nango', integration: 'shop', account: 'first', basePath: '' };
const CONNECTION = {
  name: 'shop',
  target: 'catalog_remote',
  baseUrl: 'https://broker.example',
  broker: BROKER,
};
const TOOL = { id: 'shop.getOrder', listedName: 'shop__getOrder', connection: 'shop', readOnly: true };
const ERRAND = {
  workspace: 'acme',
  purpose: 'readback',
  tool: TOOL.id,
  arguments: '{}',
  baseUrl: CONNECTION.baseUrl,
  account: revocableOf(CONNECTION),
};

test.each([
  [{}, { answer: { status: 200 } }],
  [{ account: 'second' }, { fault: 'shop.getOrder has been changed or removed' }],
  [{ integration: 'till' }, { fault: 'shop.getOrder has been changed or removed' }],
])('a read-back goes only to the account that the call went to: %j', async (change, expected) => {
  const snapshot = { tools: [TOOL], connections: [{ ...CONNECTION, broker: { ...BROKER, ...change } }] };
  const reports = [];
  const deps = {
    snapshots: { current: async () => snapshot },
    lanes: { run: async () => ({ answer: { status: 200 } }) },
    ringOf: () => ({ report: async (done) => reports.push(done) }),
  };
  await runErrand(deps, ERRAND, { partition: 0, signal: new AbortController().signal });
  expect(reports).toMatchObject([expected]);
});
