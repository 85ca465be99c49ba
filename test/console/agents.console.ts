import { eventually } from '#libs/testkit';
import { startOverview } from '../support/overview.js';
import { reads, sees, sendFrom, tabTo, useBrowser } from './browser.js';
import { inspect } from './inspect.js';

const browser = useBrowser();
let stage, gateway;

beforeAll(async () => {
  stage = await startOverview();
  ({ gateway } = stage);
});
afterAll(() => stage?.stop());

const column = (page, header) => page.locator(`tbody [data-label="${header}"]`);
const idOn = (page) => column(page, 'Key').locator('code').innerText();
const statusWith = async (key) => (await gateway.edge(key, 'GET', '/v1/models')).status;

async function press(page, name) {
  await tabTo(page.getByRole('button', { name, exact: true }));
  await page.keyboard.press('Enter');
}

it('shows agents and keys to an auditor, who can change neither', async () => {
  await stage.chat(stage.key, 'gpt-5');
  const page = await browser.open(gateway, '/agents', { role: 'auditor' });
  await reads(column(page, 'Spent this month'), ['$0.00', '$0.0001']);
  await reads(column(page, 'Live keys'), ['0', '1']);
  await inspect(page, 'agents');

  await page.getByRole('link', { name: 'Keys', exact: true }).click();
  await reads(column(page, 'State'), ['Live']);
  expect(await page.getByRole('button', { name: /Create|Revoke/ }).count()).toBe(0);
  const id = await idOn(page);
  expect((await sendFrom(page, 'POST', '/keys', { agent: 'support' })).status).toBe(403);
  expect((await sendFrom(page, 'DELETE', `/keys/${id}`)).status).toBe(403);
});

it('creates a key by keyboard, shows it once with the lines for each client, and revokes it', async () => {
  const page = await browser.open(gateway, '/agents/research');
  await sees(page, 'There are no keys');
  await inspect(page, 'agent-empty');
  await press(page, 'Create key');
  await page.getByLabel('Expires').selectOption('30d');
  await press(page, 'Create');
  await sees(page, 'It expires in 30 days');
  await press(page, 'Copy key');
  await sees(page, 'Copied');
  const key = await page.evaluate(() => navigator.clipboard.readText());
  expect(await statusWith(key)).toBe(200);

  const lines = page.locator('figure pre').first();
  await reads(lines, [
    `claude mcp add --transport http counterfoil ${gateway.url}/mcp --header "Authorization: Bearer ${key}"`,
  ]);
  await inspect(page, 'key-shown');
  await tabTo(page.getByRole('radio', { name: 'Claude Code' }));
  for (const own of ['"mcpServers"', '"servers"', 'new OpenAI', 'new Anthropic', 'new Client']) {
    await page.keyboard.press('ArrowRight');
    await sees(lines, own);
    await sees(lines, key);
  }

  await press(page, 'Done');
  await reads(column(page, 'State'), ['Live']);
  await page.keyboard.press('Enter');
  await sees(page, 'Create a key');
  const kept = await page.evaluate(() =>
    JSON.stringify([document.body.outerHTML, location.href, history.state, localStorage, sessionStorage]),
  );
  expect(kept).not.toContain(key);
  await page.keyboard.press('Escape');

  const revoke = `Revoke ${await idOn(page)}`;
  await press(page, revoke);
  await press(page, 'Keep it');
  expect(await statusWith(key)).toBe(200);
  await press(page, revoke);
  await press(page, 'Revoke key');
  await reads(column(page, 'State'), ['Revoked']);
  await sees(page.locator(':focus'), 'is revoked');
  await eventually(async () => expect(await statusWith(key)).toBe(401));
});

it('creates a key for any agent on a phone, and finds keys by state', async () => {
  const page = await browser.open(gateway, '/agents?view=keys', { phone: true });
  await page.getByRole('button', { name: 'Create key' }).tap();
  await page.getByRole('dialog').getByLabel('Agent').selectOption('support');
  await inspect(page, 'key-new');
  await page.getByRole('button', { name: 'Create', exact: true }).tap();
  await sees(page, 'New key for support');
  await page.getByRole('button', { name: 'Done' }).tap();
  await reads(column(page, 'State'), ['Live', 'Revoked', 'Live']);
  await inspect(page, 'keys');
  await page.getByRole('combobox', { name: 'State' }).selectOption('revoked');
  await reads(column(page, 'Key').locator('strong'), ['research']);
  await page.getByRole('searchbox').fill(stage.key);
  await page.keyboard.press('Enter');
  expect(page.url()).not.toContain(stage.key);
  await page.getByRole('searchbox').fill('support');
  await page.keyboard.press('Enter');
  await sees(page, 'No key matches');
});
