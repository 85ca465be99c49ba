import fc from 'fast-check';
import { databases } from '#libs/testkit';
import { Database } from './database.js';
import { indexVendorIds } from './ledger-search.js';
import { searchReceipts } from './ledger-walks.js';

const VALUES = {
  agent: ['support', 'billing', 'shop_bot'],
  tool: [
    'shop.createRefund',
    'shop.getOrder',
    '100%!',
    ...Array.from({ length: 40 }, (_, n) => `wiki_%!.page${n}`),
  ],
  outcome: ['succeeded', 'unknown', 'denied'],
  verification: ['unverified', 'contradicted'],
  case: [undefined, 'case_1', 'case_2'],
  vendorId: ['re_1', 're_2', 'case_1'],
};
const oneOf = (values) => fc.constantFrom(...values);
const columns = Object.fromEntries(Object.entries(VALUES).map(([name, values]) => [name, oneOf(values)]));
const RECEIPTS = fc
  .sample(fc.record({ ...columns, event: oneOf(['ev_1', 'ev_2']), at: fc.nat(60) }), {
    numRuns: 300,
    seed: 1,
  })
  .map((receipt, position) => ({ ...receipt, position, id: `rcpt_${position}` }));

const sometimes = (arbitrary) => fc.oneof({ arbitrary: fc.constant(undefined), weight: 4 }, arbitrary);
const TEXTS = [
  'shop',
  'REFUND',
  'wiki',
  'page1',
  '_',
  '%',
  '_%!',
  'e_',
  'case_1',
  'ev_1',
  're_',
  'rcpt_7',
  "'",
];
const filters = fc.record({
  ...Object.fromEntries(Object.entries(columns).map(([name, values]) => [name, sometimes(values)])),
  q: fc.option(oneOf(TEXTS), { nil: undefined }),
  attention: fc.boolean(),
  from: sometimes(fc.nat(30)),
  to: sometimes(fc.nat(60)),
  limit: oneOf([20, 70]),
});

function matches(receipt, { q, attention, from = 0, to = Infinity, ...exact }) {
  const { id, agent, tool, outcome, verification, vendorId, event, at } = receipt;
  const isMeant = () =>
    [id, receipt.case, vendorId, event].includes(q) ||
    [agent, tool].some((name) => name.toLowerCase().includes(q.toLowerCase()));
  return (
    Object.keys(VALUES).every((name) => exact[name] === undefined || exact[name] === receipt[name]) &&
    (!attention || outcome === 'unknown' || verification === 'contradicted') &&
    (q === undefined || isMeant()) &&
    at >= from &&
    at < to
  );
}

describe.each(databases)('a search on $name', ({ create }) => {
  let database;
  const search = (workspace, filter) =>
    database.run((db) => searchReceipts(db, database.dialect, workspace, filter));

  const store = (workspace, receipts) =>
    database.run(async (db) => {
      const rows = receipts.map(
        ({ case: case_id, at: received_at, id, position, agent, tool, outcome, verification }) => ({
          workspace,
          case_id,
          received_at,
          id,
          position,
          agent,
          tool,
          outcome,
          verification,
        }),
      );
      await db.insertInto('receipts').values(rows).execute();
      const folded = receipts.map(({ id, at, position, vendorId, event }) => [
        id,
        {
          workspace,
          id,
          vendorRequestId: vendorId,
          evidence: [{ vendorId: event }],
          receivedAt: new Date(at).toISOString(),
          positions: [position],
        },
      ]);
      await indexVendorIds(
        db,
        receipts.map(({ id }) => ({ entry: { receiptId: id } })),
        new Map(folded),
      );
    });

  beforeAll(async () => {
    database = Database.open(await create());
    await store('acme', RECEIPTS);
    await store(
      'other',
      RECEIPTS.map((each) => ({ ...each, id: `${each.id}_other` })),
    );
  });
  afterAll(() => database.close());

  it('gives, page by page, what reading every receipt would', async () => {
    const newestFirst = RECEIPTS.toSorted((a, b) => b.at - a.at || b.position - a.position);
    const check = async (filter) => {
      const found = [];
      for (let page, before; !page || page.length === filter.limit; before = Number(page.at(-1)?.slice(5)))
        found.push(...(page = await search('acme', { ...filter, before })));
      expect(found).toEqual(newestFirst.filter((each) => matches(each, filter)).map(({ id }) => id));
    };
    await fc.assert(fc.asyncProperty(filters, check), { seed: 2, numRuns: 100 });
  });

  it('walks all receipts by time for many names only if they are common', async () => {
    const tools = Array.from({ length: 120 }, (_, n) => (n < 40 ? `quiet.op${n}` : `busy.op${n}`));
    await store(
      'uneven',
      tools.map((tool, n) => ({ ...RECEIPTS[0], id: `rcpt_u${n}`, position: n, tool })),
    );
    const searched = async (q) => {
      let isByTime = false;
      const spy = {
        transformQuery: ({ node }) => ((isByTime ||= JSON.stringify(node).includes(' like ')), node),
        transformResult: ({ result }) => result,
      };
      const found = await database.run((db) =>
        searchReceipts(db.withPlugin(spy), database.dialect, 'uneven', { q, limit: 50 }),
      );
      return [found.length, isByTime];
    };
    expect(await searched('quiet')).toEqual([40, false]);
    expect(await searched('busy')).toEqual([50, true]);
  });

  it('finds a tool among more names than it would list', async () => {
    for (let from = 0; from < 5100; from += 1700) {
      const positions = Array.from({ length: 1700 }, (_, n) => from + n);
      await store(
        'many',
        positions.map((n) => ({ ...RECEIPTS[0], id: `rcpt_${n}`, position: n, tool: `tool${10_000 + n}` })),
      );
    }
    expect(await search('many', { q: 'ol15099', limit: 5 })).toEqual(['rcpt_5099']);
  });
});
