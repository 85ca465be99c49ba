import { newCaseId } from '#libs/contracts';
import { rollUp, totalsOf } from '#libs/metering';
import { databases } from '#libs/testkit';
import { addCaseUsage } from './case-usage-tables.js';
import { Database, UsageTable } from './index.js';
import { searchQuery } from './ledger-search.js';
import { MIGRATIONS } from './migrations.js';

describe.each(databases)('receipts and usage by case on $name', ({ create }) => {
  const receiptRow = (id, position) => {
    const call = { agent: 'a', tool: 't', outcome: 'succeeded', verification: 'unverified' };
    return { workspace: 'acme', id, position, ...call, received_at: position };
  };
  let database;

  beforeAll(async () => {
    const url = await create();
    const later = MIGRATIONS.splice(MIGRATIONS.indexOf(addCaseUsage));
    const old = Database.open(url);
    await old.run((db) => db.insertInto('receipts').values(receiptRow('old', 0)).execute());
    await old.close();
    MIGRATIONS.push(...later);
    database = Database.open(url);
  });
  afterAll(() => database.close());

  it('keeps the receipts from before the migration, on no case', async () => {
    const caseId = newCaseId();
    await database.run((db) =>
      db
        .insertInto('receipts')
        .values({ ...receiptRow('new', 1), case_id: caseId })
        .execute(),
    );
    const search = (filter) =>
      database.run((db) => searchQuery(db, 'acme', { ...filter, limit: 9 }).execute());
    expect(await search({})).toMatchObject([{ id: 'new' }, { id: 'old' }]);
    expect(await search({ case: caseId })).toMatchObject([{ id: 'new' }]);
  });

  it("keeps one row for an opener, however many cases it has, and one for each case's binding", async () => {
    const usage = new UsageTable(database);
    const use = {
      workspace: 'acme',
      agent: 'a',
      kind: 'tool',
      name: 't',
      outcome: 'succeeded',
      at: 0,
      durationMs: 1,
    };
    const events = Array.from({ length: 2500 }, () => ({ ...use, caseId: newCaseId(), binding: 'b' }));
    const [first] = events;
    await usage.add(rollUp(events));
    await usage.add(rollUp([use, first, { ...first, binding: 'c' }]));
    await usage.add(totalsOf([{ ...first, keyId: 'k', month: '1970-01', microUsd: 7 }]).usage);

    expect(await usage.since('acme', '')).toMatchObject([{ agent: 'a', calls: 2503, microUsd: 7 }]);
    expect(await usage.ofCase('acme', first.caseId)).toMatchObject([
      { binding: 'b', calls: 2 },
      { binding: 'c', calls: 1 },
    ]);
    expect(await usage.ofCase('acme', events.at(-1).caseId)).toMatchObject([{ calls: 1 }]);
    expect(await usage.ofCase('other', first.caseId)).toEqual([]);
    expect([
      await usage.spentBy('acme', first),
      await usage.spentBy('acme', { ...first, binding: 'c' }),
    ]).toEqual([7, 0]);
  });
});
