import { sql } from 'kysely';
import { databases } from '#libs/testkit';
import { Database } from './database.js';
import { searchQuery } from './ledger-search.js';

// SQLite's statistics are fixed, so its plan for an empty table is its plan for a full one.
let database;
beforeAll(async () => void (database = Database.open(await databases[0].create())));
afterAll(() => database.close());

test.each([
  [{}, 'receipts_by_time (workspace=?'],
  [{ from: 1, to: 2 }, 'receipts_by_time (workspace=? AND received_at>?'],
  [{ agent: 'a', from: 1 }, 'receipts_by_agent (workspace=? AND agent=? AND received_at>?'],
  [{ case: 'a' }, 'receipts_by_case (workspace=? AND case_id=?'],
  [{ case: 'a', agent: 'a' }, 'receipts_by_case (workspace=? AND case_id=?'],
  [{ tool: 'a' }, 'receipts_by_tool (workspace=? AND tool=?'],
  [{ outcome: 'a' }, 'receipts_by_outcome (workspace=? AND outcome=?'],
  [{ verification: 'a' }, 'receipts_by_verification (workspace=? AND verification=?'],
  [{ tool: 'a', outcome: 'a', lead: 'outcome' }, 'receipts_by_outcome (workspace=? AND outcome=?'],
  [{ part: { of: 'tool', text: 'a' } }, 'receipts_by_time (workspace=?'],
  [{ vendorId: 'a', agent: 'a' }, '(workspace=? AND digest=?'],
])('a search for %j seeks in an index, and sorts nothing', async (filter, seek) => {
  for (const before of [undefined, 5]) {
    const { rows } = await database.run((db) =>
      sql`explain query plan ${sql.raw(
        searchQuery(db, 'acme', { ...filter, before, limit: 50 })
          .compile()
          .sql.replaceAll('?', "'1'"),
      )}`.execute(db),
    );
    const plan = rows.map(({ detail }) => detail).join('\n');
    expect(plan).toContain(seek);
    expect(plan).not.toMatch(/SCAN|TEMP B-TREE/);
    if (before)
      expect(plan).toMatch(/\(received_at,position\)<.*receipts_in_order \(workspace=\? AND position=\?\)/s);
  }
});
