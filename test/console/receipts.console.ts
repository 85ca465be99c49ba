import { readFile } from 'node:fs/promises';
import { eventually, runCli } from '#libs/testkit';
import { hold, signIn } from '../support/approvals.js';
import { receiptWhen } from '../support/effects.js';
import { card, reads, sees, sendFrom, useBrowser } from './browser.js';
import { inspect } from './inspect.js';
import { MARKUP, startShop } from './shop.js';

const browser = useBrowser();
let shop, gateway;

beforeAll(async () => {
  shop = await startShop();
  ({ gateway } = shop);
});
afterAll(() => shop?.stop());

const column = (page, header) => page.locator(`tbody [data-label=${header}]`);
const steps = (page) => card(page, 'Timeline').locator('li strong');
const openReceipt = ({ id }, terms = {}) => browser.open(gateway, `/receipts/${id}`, terms);
const verified = () => shop.refund(shop.order(2400), { verification: 'verified' });
const lost = (args = shop.order(1999, { fate: 'lost' })) => shop.refund(args, { outcome: 'unknown' });

async function downloaded(page, name) {
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('button', { name }).click(),
  ]);
  return download.path();
}

async function search(page, text) {
  await page.getByRole('searchbox').fill(text);
  await page.keyboard.press('Enter');
}

it('lists calls as they happen, and only a verified one in green', async () => {
  const page = await browser.open(gateway, '/receipts', { role: 'auditor' });
  await sees(page, 'No calls yet');
  await inspect(page, 'receipts-empty');

  await shop.call('shop.getOrder', { path: { id: 'gone' } });
  await gateway.call((await gateway.createKey('intern')).key, 'shop.createRefund', shop.order(100));
  await shop.refund(shop.order(900, { fate: 'failed' }), { verification: 'contradicted' });
  await shop.call('shop.getOrder', { path: { id: 'A-1' } });
  await lost();
  await shop.call('wiki.search');
  await shop.refund(shop.order(9000));
  await shop.refund(shop.order(3100, { fate: 'processing' }));
  await verified();
  await reads(column(page, 'Result'), [
    'Verified',
    'Succeeded, checking',
    'Held',
    'Executed, not verified',
    'Unknown',
    'Succeeded, unverified',
    'Contradicted',
    'Denied',
    'Failed',
  ]);
  await reads(page.locator('.tone-verified'), ['Verified']);
  await reads(page.locator('.badge.solid'), ['Unknown', 'Contradicted']);
  await inspect(page, 'receipts');

  await page.getByRole('link', { name: 'Needs attention' }).click();
  await reads(column(page, 'Result'), ['Unknown', 'Contradicted']);
  const csv = await readFile(await downloaded(page, 'Export CSV'), 'utf8');
  expect(csv.match(/^rcpt_/gm)).toHaveLength(2);
});

it('searches and filters on the server, and keeps both in the address', async () => {
  const receipt = await verified();
  await shop.call('wiki.search');
  const page = await browser.open(gateway, '/receipts');
  await search(page, receipt.vendorRequestId);
  await reads(column(page, 'Result'), ['Verified']);
  await search(page, ' wiki ');
  await eventually(async () =>
    expect(new Set(await column(page, 'Call').allInnerTexts())).toEqual(new Set(['wiki.search'])),
  );

  await page.getByRole('button', { name: 'Filters' }).click();
  await page.getByLabel('Outcome', { exact: true }).selectOption('held');
  await sees(page, 'No receipt matches');
  await inspect(page, 'receipts-no-match');
  expect(new URL(page.url()).search).toBe('?q=wiki&outcome=held');

  await page.goBack();
  await page.goBack();
  await reads(column(page, 'Result'), ['Verified']);
  expect(await page.getByRole('searchbox').inputValue()).toBe(receipt.vendorRequestId);
  await page.getByLabel('To (UTC)').fill('2020-01-01');
  await sees(page, 'No receipt matches');
  await page.getByRole('link', { name: 'To 2020-01-01: remove' }).click();
  await reads(column(page, 'Result'), ['Verified']);
});

it('pages on the server, and holds still while paused', async () => {
  const voucher = () => shop.call('shop.createVoucher', shop.order(5));
  const ids = [];
  while (ids.length < 53) ids.unshift((await voucher()).receipt.id);
  const page = await browser.open(gateway, '/receipts?tool=shop.createVoucher');
  const lists = (expected) =>
    eventually(async () => {
      const shown = await page
        .locator('.row-link')
        .evaluateAll((links) => links.map(({ href }) => href.split('/').pop()));
      expect(shown).toEqual(expected);
    });
  await lists(ids.slice(0, 50));
  await page.getByRole('link', { name: 'Older' }).click();
  await lists(ids.slice(50));
  await page.getByRole('link', { name: 'Newer' }).click();
  await lists(ids.slice(0, 50));

  await page.clock.install();
  await page.reload();
  await lists(ids.slice(0, 50));
  await page.getByRole('button', { name: 'Pause' }).click();
  await page.getByRole('button', { name: 'Resume' }).waitFor();
  const asked = [];
  page.on('request', (request) => asked.push(request.url()));
  // The count of approvals goes on, a fifth as often as a live list would.
  await Promise.all([page.waitForResponse(/\/approvals\?/), page.clock.runFor(30_000)]);
  expect(asked.filter((url) => url.includes('/receipts'))).toEqual([]);
  ids.unshift((await voucher()).receipt.id);
  await page.getByRole('button', { name: 'Resume' }).click();
  await lists(ids.slice(0, 50));
});

it('gives a proof that verifies offline', async () => {
  const receipt = await verified();
  const page = await openReceipt(receipt, { role: 'auditor' });
  const file = await downloaded(page, 'Download proof');
  const { vkey } = (await gateway.admin('GET', '/ledger/key')).body;
  expect(await runCli(['receipts', 'verify', file, '--key', vkey])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(receipt.id),
  });
});

it('stops being green when a webhook contradicts a verified refund, and says what to do', async () => {
  const args = shop.order(4200);
  const receipt = await shop.refund(args, { verification: 'verified' });
  await shop.announce(args, 'failed');
  await receiptWhen(gateway, receipt.id, { verification: 'contradicted' });
  const page = await openReceipt(receipt);
  await sees(page, 'The agent may believe that the work is done. What to do next:');
  await sees(page, `which it calls ${receipt.vendorRequestId}`);
  await reads(card(page, 'Timeline').locator('li:has(.condition) .timeline-head .row'), [
    expect.stringMatching(/^A read-back confirmed the effect\s+Gateway observed$/),
    expect.stringMatching(/^A webhook contradicted it\s+Vendor signed$/),
  ]);
  expect(await page.locator('.tone-verified').count()).toBe(0);
  await inspect(page, 'receipt-contradicted');
});

it('lets an admin, and no auditor, record what became of an unknown call', async () => {
  const receipt = await lost();
  const auditor = await openReceipt(receipt, { role: 'auditor' });
  await sees(auditor, 'That needs the role admin, and you have auditor.');
  expect(await auditor.getByRole('button', { name: 'Record the outcome' }).isDisabled()).toBe(true);
  const word = { outcome: 'failed', reason: 'x' };
  expect((await sendFrom(auditor, 'POST', `/receipts/${receipt.id}/resolve`, word)).status).toBe(403);

  const page = await openReceipt(receipt);
  await sees(page, 'Do not repeat the call.');
  await inspect(page, 'receipt-unknown');
  await page.getByRole('button', { name: 'Record the outcome' }).click();
  await page.getByLabel('It took effect').check();
  await page.getByLabel('How do you know?').fill('It is in the shop’s dashboard.');
  await inspect(page, 'receipt-resolve');
  await page.getByRole('button', { name: 'Record', exact: true }).click();
  await reads(steps(page), [
    'Allowed by policy',
    'Sent to the vendor',
    'No definite answer',
    'Resolved as succeeded by admin',
  ]);
  await reads(page.locator('.page-head .badge'), ['Succeeded, unverified']);
  await receiptWhen(gateway, receipt.id, { resolution: { reason: 'It is in the shop’s dashboard.' } });
});

it('follows an unknown call until a webhook verifies it, and still says that no answer came', async () => {
  const args = shop.order(1500, { fate: 'lost' });
  const page = await openReceipt(await lost(args));
  await reads(page.locator('.page-head .badge'), ['Unknown']);
  await shop.announce(args, 'succeeded');
  await reads(steps(page), [
    'Allowed by policy',
    'Sent to the vendor',
    'No definite answer',
    'A webhook confirmed the effect',
  ]);
  await reads(page.locator('.page-head .badge'), ['Verified']);
});

it('raises no alarm over a call that is only on its way', async () => {
  const call = shop.call('shop.createRefund', shop.order(700, { fate: 'slow' }));
  const page = await browser.open(gateway, '/receipts?tool=shop.createRefund');
  await reads(column(page, 'Result').first(), ['In flight']);
  await eventually(() => expect(shop.waiting).toHaveLength(1));
  shop.waiting.pop()();
  await call;
  await reads(column(page, 'Result').first(), ['Failed']);
});

it('reads a federated success as executed, not verified', async () => {
  const page = await openReceipt((await shop.call('wiki.search')).receipt);
  await reads(page.locator('.page-head .badge'), ['Executed, not verified']);
  await reads(steps(page), [
    'Allowed by policy',
    'Handed to the third party',
    'The third party reported success',
  ]);
  await sees(card(page, 'Trust and proof'), 'Untrusted');
  expect(await page.locator('.tone-verified').count()).toBe(0);
  await inspect(page, 'receipt-federated');
});

it('leads from a held call to its request, its rejection, and the refusal that followed', async () => {
  const request = await hold(gateway, shop.key, shop.order(9000));
  await (await signIn(gateway, 'finance-lead')).reject(request.id, { reason: 'Twice over' });
  const page = await openReceipt({ id: request.receiptId });
  await reads(steps(page), ['Held for approval', 'Rejected by finance-lead']);
  await page.goto(`/console/acme/receipts/${(await request.again()).receipt.id}`);
  await reads(steps(page), ['First held for approval', 'Rejected by finance-lead', 'Denied']);
  await sees(page, 'The cause is approval_rejected.');
  await page.getByRole('link', { name: 'See the request' }).click();
  await page.waitForURL(`**/approvals/${request.id}`);
});

it('keeps the name of a tool that an agent made up as text', async () => {
  const name = `${MARKUP}\u202e${'W'.repeat(120)}`;
  const shown = name.replace('\u202e', '\\u202e');
  await shop.call(name);
  const page = await browser.open(gateway, '/receipts?q=onerror');
  await reads(column(page, 'Call'), [shown]);
  await inspect(page, 'receipts-hostile');
  await page.locator('.row-link').click();
  await reads(page.locator('h1'), [shown]);
  expect(await page.title()).toBe(`${shown} · Counterfoil`);
  expect(await page.locator('main :is(img, script)').count()).toBe(0);
  await inspect(page, 'receipt-hostile');
});

it('says so when arguments are erased, or a receipt is not there', async () => {
  const receipt = await verified();
  await gateway.admin('POST', `/receipts/${receipt.id}/erase`, {});
  const page = await openReceipt(receipt);
  await sees(card(page, 'Arguments'), 'have been erased');
  await page.goto('/console/acme/receipts/..%2Fkeys');
  await sees(page, 'There is no receipt with that id.');
  const said = await page.locator('.state').elementHandle();
  await page.waitForResponse(/%2Fkeys$/);
  expect(await said.evaluate((element) => element.isConnected)).toBe(true);
});
