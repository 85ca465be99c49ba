import { join } from 'node:path';
import { NO_USAGE } from '#libs/contracts';
import { Database, UsageTable } from '#libs/sql';
import { MARKUP, startOverview } from '../support/overview.js';
import { card, reads, sees, tabTo, useBrowser } from './browser.js';
import { inspect } from './inspect.js';

const browser = useBrowser();
let stage, gateway;

beforeAll(async () => {
  stage = await startOverview();
  ({ gateway } = stage);
});
afterAll(() => stage?.stop());

const cells = (page, table, header) =>
  page.getByRole('table', { name: table }).locator(`td[data-label="${header}"]`);

/** No call can be made in the past, so February is written where settlements are summed. */
async function spendFebruary() {
  const uses = [
    ['research', 'model', 'claude-sonnet', 400_000],
    ['research', 'model', 'gpt-5', 200_000],
    ['support', 'model', 'gpt-5-mini', 100_000],
    ['research', 'model', MARKUP, 50_000],
    ['support', 'tool', 'wiki.search', 20_000],
  ];
  const totals = Array.from({ length: 28 }, (_, at) => at + 1).flatMap((date) => {
    const day = `2026-02-${String(date).padStart(2, '0')}`;
    const calls = [6, 0, 14, 17, 22, 16, 12][date % 7] + (date === 18 ? 12 : 0);
    const tokens = { inputTokens: calls * 41_000, outputTokens: calls * 2300 };
    return uses.map(([agent, kind, name, price]) => ({
      ...{ ...NO_USAGE, ...tokens, workspace: 'acme', day, agent, kind, name, calls },
      microUsd: calls * price,
    }));
  });
  const database = Database.open(`sqlite:${join(gateway.folder, '.counterfoil/counterfoil.db')}`);
  await new UsageTable(database).add(totals).finally(() => database.close());
}

it('shows calls as they are charged, to the micro-USD', async () => {
  const page = await browser.open(gateway, '/spend', { role: 'auditor' });
  await sees(page, /^Nothing was spent in/);
  await inspect(page, 'spend-empty');

  await stage.chat(stage.key, 'gpt-5');
  await stage.chat(stage.key, 'claude-sonnet');
  await reads(page.locator('.figure'), ['$0.000241', '$500.00', '2']);
  await reads(cells(page, 'Spend by model', 'Spent'), ['$0.000141', '$0.0001']);
  await reads(cells(page, 'Spend by agent', 'Budget'), ['<1% of $50.00']);
});

it('plots a month against its budgets, with the same figures in tables', async () => {
  await spendFebruary();
  const page = await browser.open(gateway, '/spend?month=2026-03');
  await tabTo(page.getByRole('link', { name: 'Month before' }));
  await page.keyboard.press('Enter');
  await reads(page.locator('.figure'), ['$277.20', '$222.80', '1,800']);
  await reads(cells(page, 'Spend by agent', 'Budget'), ['No budget', '86% of $50.00']);
  await sees(card(page, 'By model and priced tool'), MARKUP);

  await page
    .getByRole('img', { name: 'The running total reaches $277.20, against a budget of $500.00.' })
    .waitFor();
  const daily = page.getByRole('img', { name: 'The most was $26.18, on Feb 18.' });
  const heights = await daily
    .locator('.fill-1')
    .evaluateAll((bars) => bars.map((bar) => bar.getBBox().height));
  // Feb 2 had 14 calls and Feb 4 had 22. The scale ends at $30, and the dearest model costs $0.40 a call.
  const { height } = await daily.boundingBox();
  expect([heights[0], heights[2]]).toEqual(
    [14, 22].map((calls) => expect.closeTo((height * calls * 0.4) / 30, 1)),
  );
  await inspect(page, 'spend');

  await tabTo(page.getByText('as a table'));
  await page.keyboard.press('Enter');
  await reads(page.getByRole('row', { name: 'Feb 18' }).getByRole('cell'), [
    ...['Feb 18', '$13.60', '$6.80', '$3.40', '$1.70', '$0.68', '$26.18'],
    '$184.03',
  ]);

  await page.getByRole('link', { name: 'support' }).click();
  await page.getByRole('img', { name: 'reaches $43.20, against a budget of $50.00' }).waitFor();
  await inspect(page, 'spend-agent');
});

it('says what is wrong with an address, and is closed to an approver', async () => {
  await sees(await browser.open(gateway, '/spend?month=2026-13'), 'must be a month');
  await sees(await browser.open(gateway, '/spend', { person: 'finance-lead' }), 'You do not have access');
});
