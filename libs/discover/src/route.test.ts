import { agentOf, snapshotOf, toolOf } from '../../../test/support/discovery.js';
import { route, routeRequestOf } from './index.js';

const SIGNED = { effect: { webhook: { verifiedWhen: 'true' } } };
const TOOLS = [
  toolOf('desk.refund', 'Refunds a ticket.', SIGNED),
  toolOf('ledger.reverseEntry', 'Reverses an entry.', SIGNED),
  toolOf('shop.createRefund', 'Refunds an order.'),
  toolOf('till.payBack', 'Pays back.', SIGNED),
  toolOf('shop.listRefunds', 'Lists refunds.'),
  toolOf('desk.searchArticles', 'Searches the articles.', { readOnly: true }),
  toolOf('shop.getCatalog', 'The catalog. It has products, prices, sizes, colours and articles.'),
];
const BINDINGS = TOOLS.slice(0, 4).map(({ id }) => ({ tool: id }));

function routed(body, { bindings = BINDINGS, sees = ['*'], tools = TOOLS, env = 'test' } = {}) {
  const capabilities = [
    { name: 'refund', description: 'Refund a customer', keywords: ['reimburse'], bindings },
  ];
  const snapshot = snapshotOf(tools, { capabilities, env });
  return route({ snapshot, agent: agentOf(sees) }, routeRequestOf(JSON.stringify(body)));
}

const idsOf = (list) => list.map(({ id }) => id);

test.each([
  ['untrusted', 0],
  ['broker_attested', 0],
  ['connector_attested', 1],
  ['gateway_observed', 2],
  ['vendor_signed', 3],
])('a floor of %s leaves out the first %i bindings, and picks the next', async (floor, count) => {
  const { capability, selected, candidates, excluded } = await routed({
    query: 'reimburse her',
    min_evidence: floor,
  });
  expect([capability, selected.id]).toEqual(['refund', TOOLS[count].id]);
  expect(idsOf(candidates)).toEqual(idsOf(TOOLS.slice(count, 4)));
  expect(excluded).toMatchObject(
    TOOLS.slice(0, count).map(({ id }) => ({
      id,
      reason: 'evidence_floor',
      message: expect.stringContaining(floor),
    })),
  );
});

test("a declared ceiling lowers a binding, and one above its tier's leaves it out at any floor", async () => {
  const bindings = [
    { tool: 'desk.refund', ceiling: 'gateway_observed' },
    { tool: 'shop.createRefund', ceiling: 'vendor_signed' },
    { tool: 'till.payBack', ceiling: 'untrusted' },
  ];
  expect(await routed({ capability: 'refund' }, { bindings })).toMatchObject({
    selected: { id: 'till.payBack', tier: 'native', ceiling: 'untrusted', vendorSigned: false },
    excluded: [
      { id: 'desk.refund', reason: 'evidence_floor', message: expect.stringContaining('federated tier') },
      { id: 'shop.createRefund', reason: 'evidence_floor' },
    ],
  });
  expect(await routed({ capability: 'refund', min_evidence: 'broker_attested' }, { bindings })).toMatchObject(
    {
      selected: null,
      candidates: [],
      excluded: { length: 3 },
    },
  );
});

test('a destructive federated tool is left out in prod, until a decision records it', async () => {
  const [first, ...rest] = TOOLS;
  const routedWith = (env, decision = undefined) =>
    routed({ capability: 'refund' }, { env, tools: [{ ...first, destructive: true, decision }, ...rest] });
  expect((await routedWith('prod')).excluded).toMatchObject([{ id: first.id, reason: 'decision_required' }]);
  expect((await routedWith('prod', { by: 'owner', why: 'Needed.' })).selected.id).toBe(first.id);
  expect((await routedWith('test')).selected.id).toBe(first.id);
});

test('a connection that the query names goes before the written order', async () => {
  for (const body of [{ query: 'refund at the till' }, { capability: 'refund', query: 'till' }])
    expect((await routed(body)).selected.id).toBe('till.payBack');
});

test('a hidden binding is not listed as left out, and a capability with no other is not there', async () => {
  const body = { capability: 'refund', min_evidence: 'gateway_observed' };
  expect(await routed(body, { sees: ['shop.*'] })).toMatchObject({ candidates: { length: 1 }, excluded: [] });
  const refusalOf = (capability) =>
    routed({ capability }, { sees: ['shop.list*'] }).catch((error) => error.body);
  expect(await refusalOf('refund')).toMatchObject({ code: 'not_found' });
  expect(await refusalOf('refund')).toEqual(await refusalOf('nothing'));
});

test('where no capability is meant, the tools are searched under the same floor', async () => {
  expect(await routed({ query: 'list refunds', limit: 2 })).toMatchObject({
    capability: null,
    selected: { id: 'shop.listRefunds', confidence: 'high', ceiling: 'gateway_observed' },
    candidates: { length: 2 },
  });
  expect(await routed({ query: 'zebra' })).toEqual({
    capability: null,
    selected: null,
    candidates: [],
    excluded: [],
  });
});

test('a poor match does not stand in for a good one that was left out', async () => {
  const { selected, candidates, excluded } = await routed({
    query: 'search articles',
    min_evidence: 'gateway_observed',
  });
  expect(excluded[0]).toMatchObject({
    id: 'desk.searchArticles',
    confidence: 'high',
    reason: 'evidence_floor',
  });
  expect(idsOf(candidates)).toContain('shop.getCatalog');
  expect(selected).toBeNull();
});

test.each([
  ['', /cannot be read as JSON/],
  ['[]', /expected object/],
  ['{}', /give "query" or "capability"/],
  ['{"query": " "}', /query: /],
  [`{"query": "${'a'.repeat(1001)}"}`, /query: .*1000/],
  ['{"query": "a", "min_evidence": "high"}', /min_evidence: .*gateway_observed/],
  ['{"query": "a", "minEvidence": "vendor_signed"}', /minEvidence/],
  ['{"query": "a", "limit": 26}', /limit: /],
])('request %# is refused with its cause', (body, cause) =>
  expect(() => routeRequestOf(body)).toThrow(cause),
);
