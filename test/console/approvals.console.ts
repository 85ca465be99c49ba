import { hold, signIn } from '../support/approvals.js';
import { card, reads, sees, sendFrom, tabTo, useBrowser } from './browser.js';
import { inspect, portray } from './inspect.js';
import { MARKUP, signInAs, startShop } from './shop.js';

const browser = useBrowser();
let shop, gateway;

beforeAll(async () => {
  shop = await startShop({ signIn: true });
  ({ gateway } = shop);
});
afterAll(() => shop?.stop());

const held = (amount = 9000, terms = {}) => hold(gateway, shop.key, shop.order(amount, terms));
const requestOf = async ({ id }) => (await gateway.admin('GET', `/approvals/${id}`)).body;
const button = (page, name) => page.getByRole('button', { name, exact: true });

/** Follows a notification's link, signed out. */
async function follow({ id }, account) {
  const page = await browser.blank(gateway, { issuer: shop.issuer });
  await page.goto(`/console/acme/approvals/${id}`);
  await signInAs(page, account);
  await sees(page, 'The policy that held it');
  return page;
}

it('shows an empty inbox, and then each request as it is held', async () => {
  const page = await browser.open(gateway, '/approvals', { person: 'finance-lead' });
  await sees(page, 'Nothing is waiting');
  await inspect(page, 'approvals-empty');

  for (const amount of [12_900, 250_000, 7500]) await held(amount);
  await reads(
    page.locator('tbody tr'),
    [
      /amount: 7500.*support.*large-refunds\s+needs finance/s,
      /amount: 250000.*huge-refunds and large-refunds\s+needs legal and finance/s,
      /^\s*shop.createRefund\s+order_id: "A-\d+", amount: 12900, reason: "Damaged in transit"/,
    ].map((row) => expect.stringMatching(row)),
  );
  await page.getByRole('link', { name: 'Approvals 3 waiting' }).waitFor();
  await inspect(page, 'approvals');

  const counsel = await browser.open(gateway, '/approvals', { person: 'counsel' });
  await reads(counsel.locator('tbody [data-label=Call]'), [expect.stringContaining('amount: 250000')]);
});

it('signs in at the issuer, approves a held refund, and sees it verified', async () => {
  const request = await held(18_400);
  const page = await follow(request, 'fin');
  await sees(page, 'support wants to make this call');
  expect(JSON.parse(await card(page, 'Arguments').locator('pre').innerText())).toEqual(request.args);
  await sees(card(page, 'The policy that held it'), 'when { context.args.body.amount > 5000 }');
  await inspect(page, 'approval');
  expect(shop.sentFor(request.args)).toEqual([]);

  await page.getByLabel('Reason').fill('The courier has confirmed the damage.');
  await button(page, 'Approve').click();
  await sees(page, 'Your approval is recorded.');
  await sees(page, 'Approved by finance@example.com');

  const { receipt } = await request.again();
  await reads(card(page, 'History').locator('.tone-verified'), ['Verified']);
  await inspect(page, 'approval-called');
  await page.getByRole('link', { name: 'See the receipt' }).click();
  await page.waitForURL(`**/receipts/${receipt.id}`);
  await reads(card(page, 'Timeline').locator('li strong'), [
    'First held for approval',
    'Approved by finance@example.com',
    'Allowed by policy',
    'Sent to the vendor',
    'The vendor answered 200',
    'A read-back confirmed the effect',
  ]);
  await sees(page, 'The courier has confirmed the damage.');
  await reads(page.locator('.page-head .tone-verified'), ['Verified']);
  await inspect(page, 'receipt-verified');
  await portray(page);
  expect(shop.sentFor(request.args)).toHaveLength(1);
});

it('goes on reading a verified result, which a webhook may yet contradict', async () => {
  const request = await held();
  await (await signIn(gateway, 'finance-lead')).approve(request.id);
  const { receipt } = await request.again();
  const page = await browser.open(gateway, `/approvals/${request.id}`, { role: 'auditor' });
  await page.clock.install();
  await page.reload();
  await reads(card(page, 'History').locator('.tone-verified'), ['Verified']);
  const [again] = await Promise.all([page.waitForResponse(/\/receipts\//), page.clock.runFor(15_000)]);
  expect(again.url()).toContain(receipt.id);
});

it('refuses an auditor the same, in the page and by the API', async () => {
  const request = await held();
  const page = await follow(request, 'audit');
  await sees(page, 'Deciding needs the role approver, and you have auditor.');
  expect(await page.getByRole('button', { name: /Approve|Reject/ }).count()).toBe(0);
  await inspect(page, 'approval-auditor');

  expect((await sendFrom(page, 'GET', `/approvals/${request.id}`)).status).toBe(200);
  for (const verb of ['approve', 'reject']) {
    expect(await sendFrom(page, 'POST', `/approvals/${request.id}/${verb}`, { reason: 'x' })).toMatchObject({
      status: 403,
      body: { error: { code: 'forbidden', message: expect.stringContaining('role approver') } },
    });
  }
  expect(await requestOf(request)).toMatchObject({ state: 'pending', decisions: [] });
  expect((await request.again()).receipt.outcome).toBe('held');
  expect(shop.sentFor(request.args)).toEqual([]);
});

it('rejects by keyboard alone, and only with a reason, which the agent reads', async () => {
  const request = await held();
  const page = await browser.open(gateway, '/approvals', { person: 'finance-lead' });
  await tabTo(page.locator(`a[href$="${request.id}"]`));
  await page.keyboard.press('Enter');
  await tabTo(button(page, 'Reject'));
  await page.keyboard.press('Enter');
  await sees(page, 'Say why');
  expect((await requestOf(request)).state).toBe('pending');

  await page.keyboard.type('Already refunded');
  await tabTo(button(page, 'Reject'));
  await page.keyboard.press('Enter');
  await reads(page.locator(':focus'), ['Your rejection is recorded.']);
  expect((await request.again()).error).toMatchObject({
    code: 'approval_rejected',
    message: expect.stringContaining('Already refunded'),
  });

  await page.goto('/console/acme/approvals?state=rejected');
  await sees(page.locator('tbody [data-label="Decided by"]'), 'finance-lead');
});

it('approves on a phone, and then waits for the other group', async () => {
  const request = await held(250_000);
  const page = await browser.open(gateway, `/approvals/${request.id}`, { person: 'counsel', phone: true });
  await button(page, 'Approve').tap();
  await sees(page, 'Waiting for finance');
  expect(await requestOf(request)).toMatchObject({ state: 'pending', waitingFor: ['finance'] });

  await page.reload();
  await sees(page, 'It is already approved for legal.');
  expect(await button(page, 'Approve').isDisabled()).toBe(true);
});

it('shows why the owner of an agent cannot approve, and keeps what they typed', async () => {
  const request = await held();
  const page = await browser.open(gateway, `/approvals/${request.id}`, { person: 'support-lead' });
  await page.getByLabel('Reason').fill('Looks right');
  await button(page, 'Approve').click();
  await reads(page.getByRole('alert'), [expect.stringMatching(/support-lead.*own/)]);
  expect(await page.getByLabel('Reason').inputValue()).toBe('Looks right');
  expect((await requestOf(request)).state).toBe('pending');
});

it('takes the buttons away when someone else decides first', async () => {
  const request = await held();
  const page = await browser.open(gateway, `/approvals/${request.id}`, { person: 'finance-lead' });
  await button(page, 'Approve').waitFor();
  await (await signIn(gateway, 'support-lead')).reject(request.id, { reason: MARKUP });
  await sees(page, 'Rejected by support-lead');
  await reads(page.locator('blockquote'), [MARKUP]);
  expect(await button(page, 'Approve').count()).toBe(0);
});

it('shows arguments to the character: markup, hidden characters and long numbers', async () => {
  const reason = `${MARKUP} pay \u202egro.elpmaxe\u202c now\u200b\u{e0041}\u00a0 ${'x'.repeat(200)}`;
  const args = `{"body":{"amount":9000,"reference":1234567890123456789,"reason":${JSON.stringify(reason)}}}`;
  const { body } = await gateway.edge(
    shop.key,
    'POST',
    '/v1/tools/shop.createRefund',
    `{"arguments":${args}}`,
  );
  expect(body.error).toMatchObject({ code: 'approval_required' });
  const page = await browser.open(gateway, `/approvals/${body.error.approvalId}`, { person: 'finance-lead' });
  await sees(page, 'characters that are invisible');

  const shown = await card(page, 'Arguments').locator('pre').innerText();
  expect(shown).toContain('"reference": 1234567890123456789,');
  expect(shown).toMatch(/^[ -~\n]*$/);
  expect(JSON.parse(shown).body.reason).toBe(reason);
  await reads(page.locator('mark'), ['\\u202e', '\\u202c', '\\u200b\\udb40\\udc41\\u00a0']);
  expect(await page.locator('main :is(img, script)').count()).toBe(0);
  await inspect(page, 'approval-hostile');

  await button(page, 'Copy the arguments').click();
  await sees(page, 'Copied');
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(args);
});

it('tells someone with no role, and someone whom the issuer refuses, why they are not in', async () => {
  const page = await browser.blank(gateway, { issuer: shop.issuer });
  await page.goto('/');
  await sees(page, 'to workspace acme');
  await inspect(page, 'sign-in');
  await signInAs(page, 'nobody');
  await sees(page, 'The issuer said: access_denied');
  await signInAs(page, 'guest');
  await sees(page, 'guest@example.com has no role in workspace acme');
  expect(page.url()).not.toContain('code=');
  await inspect(page, 'sign-in-refused');
});
