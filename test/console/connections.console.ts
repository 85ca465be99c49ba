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

const column = (page, header) => page.locator(`tbody [data-label=${header}]`);

async function refundAnswered(status) {
  stage.vendor.respond = (_request, response) =>
    response.writeHead(status, { 'content-type': 'application/json' }).end('{"id":"re_1"}');
  await gateway.call(stage.key, 'shop.createRefund', { body: { amount: 5 } });
}

it('lists each with its tier, ceiling and health, and says what is wrong', async () => {
  await refundAnswered(200);
  const page = await browser.open(gateway, '/connections', { role: 'auditor' });
  await reads(column(page, 'Health'), ['Incomplete', 'Healthy', 'Idle']);
  await reads(column(page, 'Tier'), ['Native', 'Native', 'Federated']);
  await reads(column(page, 'Ceiling'), ['Gateway observed', 'Gateway observed', 'Broker attested']);
  await inspect(page, 'connections');

  await page.getByRole('link', { name: /^mail/ }).click();
  await sees(page, 'counterfoil secrets set MAIL_TOKEN');
  await page.goBack();
  await refundAnswered(401);
  await tabTo(page.getByRole('link', { name: /^shop/ }));
  await page.keyboard.press('Enter');
  await sees(page, '1 of its last 2 calls went wrong');
  await reads(column(page, 'Answer'), ['HTTP 401', 'HTTP 200']);
  await inspect(page, 'connection');
});

it('shows drift as a diff, in which the vendor’s words stay text', async () => {
  const page = await browser.open(gateway, '/connections/wiki/drift');
  const check = page.getByRole('button', { name: 'Check now' });
  await check.click();
  await sees(page, 'No drift');
  stage.drift();
  await check.click();
  await sees(page, '3 changes since');
  await reads(card(page, 'search').locator('del'), ['- description: Finds pages by their words.']);
  await reads(card(page, 'search').locator('ins'), [expect.stringContaining(MARKUP)]);
  await inspect(page, 'connection-drift');

  const auditor = await browser.open(gateway, '/connections/wiki/drift', { role: 'auditor' });
  await sees(auditor, '3 changes since');
  expect(await auditor.getByRole('button', { name: 'Check now' }).count()).toBe(0);
  expect((await sendFrom(auditor, 'POST', '/drift/wiki')).status).toBe(403);
});

it('tries a call as an agent and says why it would end as it does, sending nothing', async () => {
  const sent = stage.vendor.seen.length;
  const page = await browser.open(gateway, '/connections/shop/tools', { role: 'auditor' });
  await sees(page, 'shop.getOrder');
  await inspect(page, 'connection-tools');
  await page.getByLabel('Access').selectOption('write');
  await page.getByRole('searchbox').fill('REFUND');
  await page.keyboard.press('Enter');
  await reads(column(page, 'Tool'), [expect.stringContaining('shop.createRefund')]);
  await page.getByRole('link', { name: 'shop.createRefund' }).click();

  const verdict = page.locator('.notice');
  async function tried(amount, ...said) {
    await page.getByLabel('Arguments').fill(`{"body": {"amount": ${amount}}}`);
    expect(await verdict.count()).toBe(0);
    await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
    for (const words of said) await sees(page, words);
  }
  await sees(page, 'Description and schema');
  expect(JSON.parse(await page.getByLabel('Arguments').inputValue())).toHaveProperty('body');
  await tried(5, 'Hidden from this agent');
  await page.getByLabel('As agent').selectOption('support');
  await tried(5, /^Allowed$/, 'Permitted by support-may-call');
  await tried(60_000, 'Refused by a limit', 'Never fits');
  await tried(200_000, /^Denied$/, 'context.args.body.amount > 100000');
  await tried('"five"', 'The arguments do not fit');
  await tried('5,', 'This is not JSON');
  await tried(9000, 'Held for approval', 'until finance approves');
  await inspect(page, 'connection-try');
  expect(stage.vendor.seen.length).toBe(sent);
});

it('pages a long list of tools, and says when there is nothing to list', async () => {
  const paths = Array.from({ length: 60 }, (_, at) => [
    `/bays/${at}`,
    { get: { operationId: `bay${at + 10}`, summary: MARKUP, responses: { 200: { description: 'A bay' } } } },
  ]);
  const apply = async (connections) => {
    const workspace = { version: 1, workspace: 'acme', connections };
    const spec = {
      openapi: '3.1.0',
      info: { title: 'Depot', version: '1' },
      paths: Object.fromEntries(paths),
    };
    const files = { 'workspace.yaml': JSON.stringify(workspace), 'depot.json': JSON.stringify(spec) };
    expect(await gateway.admin('PUT', '', { files })).toMatchObject({ status: 200 });
  };
  await apply({
    depot: { target: 'open_api', base_url: stage.vendor.url, spec: 'depot.json', allow_private: true },
  });
  const page = await browser.open(gateway, '/connections/depot/tools');
  await sees(page, MARKUP);
  await page.getByRole('link', { name: 'Next' }).click();
  await sees(page, '51 to 60 of 60');
  await page.getByRole('searchbox').fill('bay12');
  await page.keyboard.press('Enter');
  await reads(column(page, 'Tool'), [expect.stringContaining('depot.bay12')]);

  await apply({});
  await page.goto('/console/acme/connections');
  await sees(page, 'There are no connections');
  await inspect(page, 'connections-empty');
});
