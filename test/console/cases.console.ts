import { caseRoutes } from '../support/cases.js';
import { MARKUP, startOverview } from '../support/overview.js';
import { card, reads, sees, sendFrom, tabTo, useBrowser } from './browser.js';
import { inspect } from './inspect.js';

const browser = useBrowser();
let stage, gateway;

beforeAll(async () => {
  stage = await startOverview();
  ({ gateway } = stage);
});
afterAll(() => stage?.stop());

const steps = (page) => card(page, 'Timeline').locator('li strong');

it('lists cases as they open, with every digit of their scope', async () => {
  const page = await browser.open(gateway, '/cases', { role: 'auditor' });
  await sees(page, 'There are no cases');
  await inspect(page, 'cases-empty');

  const first = await stage.openCase();
  await gateway.admin('POST', `/cases/${first.id}/cancel`, {});
  const { id } = await stage.openCase('{"ledger":4611686018427387905}');
  await reads(page.locator('td[data-label=State]'), ['Open', 'Cancelled']);
  await inspect(page, 'cases');
  await page.getByRole('link', { name: 'Open', exact: true }).click();
  await reads(page.locator('td[data-label=Scope]'), ['ledger: 4611686018427387905']);

  await tabTo(page.getByRole('link', { name: id }));
  await page.keyboard.press('Enter');
  await sees(card(page, 'Scope'), '4611686018427387905');
  expect(await page.getByRole('button', { name: 'Cancel case' }).count()).toBe(0);
  expect((await sendFrom(page, 'POST', `/cases/${id}/cancel`, {})).status).toBe(403);
});

it('shows a case’s timeline, live credentials and cost, until it is cancelled', async () => {
  const { id, credential } = await stage.openCase();
  const asWorker = caseRoutes(gateway, credential, id);
  const page = await browser.open(gateway, `/cases/${id}`);
  await reads(page.locator('.figure'), ['$0.0001', '1', '1']);
  await gateway.call(credential, 'shop.getOrder', { path: { id: 'A-17' } });
  await asWorker('PATCH', '/context', { risk: 'low' });
  await reads(
    steps(page),
    expect.arrayContaining(['Case opened', 'assess started', 'Signal: assessed', 'Context written: risk']),
  );
  await sees(card(page, 'Timeline'), JSON.stringify(MARKUP));
  await sees(card(page, 'Timeline'), 'By the worker of assess');
  await sees(card(page, 'Live credentials'), 'read and write');
  await sees(card(page, 'Cost'), 'gpt-5');
  await sees(card(page, 'Latest tool calls'), 'shop.getOrder');
  expect(await page.content()).not.toContain(credential);
  await inspect(page, 'case');

  await tabTo(page.getByRole('button', { name: 'Cancel case' }));
  await page.keyboard.press('Enter');
  await page.keyboard.type('Opened twice');
  await tabTo(page.getByRole('button', { name: 'Cancel it' }));
  await page.keyboard.press('Enter');
  await sees(page, 'No worker holds a credential');
  await sees(card(page, 'Timeline'), 'Opened twice');
  expect((await asWorker('GET', '/context')).status).toBe(401);
});

it('pages a long timeline, and leads to sub-cases and back', async () => {
  const { id } = await stage.openCase();
  const asOpener = caseRoutes(gateway, stage.key, id);
  for (let count = 0; count < 200; count++) await asOpener('PATCH', '/context', { count });
  const { body: below } = await asOpener('POST', '/sub-cases', { definition: 'dispute' });
  const page = await browser.open(gateway, `/cases/${id}`);
  await reads(steps(page), Array(200).fill(expect.any(String)));
  await page.getByRole('link', { name: 'Later events' }).click();
  await sees(page, 'Sub-case opened');
  await card(page, 'Sub-cases').getByRole('link', { name: below.id }).click();
  await card(page, 'Scope').getByRole('link', { name: id }).waitFor();
});
