import { eventually, Vendor } from '#libs/testkit';
import { signIn } from '../support/approvals.js';
import { linkTo, reads, sees, tabTo, useBrowser } from './browser.js';
import { faultsOf, inspect } from './inspect.js';
import { startShop } from './shop.js';

const browser = useBrowser();
let shop, gateway;

beforeAll(async () => {
  shop = await startShop();
  ({ gateway } = shop);
});
afterAll(() => shop?.stop());

const heading = (page, name) => page.getByRole('heading', { level: 1, name }).waitFor();

async function useToken(page, token) {
  await page.getByLabel('Personal token').fill(token);
  await page.keyboard.press('Enter');
}

it('signs in by a link once, and leaves no secret in the address or within reach of a script', async () => {
  const link = await linkTo(gateway);
  const page = await browser.blank(gateway);
  await page.goto(link);
  await heading(page, 'Receipts');
  expect(page.url()).toBe(`${gateway.adminUrl}/console/acme/receipts`);
  expect(await page.context().cookies()).toMatchObject([{ httpOnly: true, sameSite: 'Strict' }]);

  await page.goto(link);
  await page.getByRole('link', { name: 'Carry on with the session' }).click();
  await heading(page, 'Receipts');

  const other = await browser.blank(gateway);
  await other.goto(link);
  await sees(other, 'This link has been used, or has expired.');
  expect(other.url()).not.toContain('#');
  await inspect(other, 'sign-in-used-link');
});

it('signs out in every tab, and the cookie that it had is dead', async () => {
  const page = await browser.open(gateway, '/receipts');
  const tab = await page.context().newPage();
  const asked = tab.waitForRequest(/\/admin\/v1\/session$/);
  await tab.goto('/console/acme/approvals');
  await heading(tab, 'Approvals');
  const { cookie, 'x-csrf-token': token } = await (await asked).allHeaders();
  const status = async () =>
    (await fetch(`${gateway.adminUrl}/admin/v1/session`, { headers: { cookie, 'x-csrf-token': token } }))
      .status;
  expect(await status()).toBe(200);

  await page.getByRole('button', { name: 'Sign out' }).click();
  await heading(page, 'Sign in');
  await heading(tab, 'Sign in');
  expect(await status()).toBe(401);
});

it('says when a session has ended, and carries on at the same page', async () => {
  const { id, token } = await signIn(gateway, 'finance-lead');
  const page = await browser.blank(gateway);
  await page.goto('/console/acme/approvals?state=rejected');
  await page.getByText('Use a personal token').click();
  await useToken(page, 'cf_person_wrong');
  await sees(page, 'That is not a current personal token.');
  await useToken(page, token);
  await sees(page, 'Nothing has been rejected');

  await gateway.admin('DELETE', `/people/finance-lead/tokens/${id}`);
  await sees(page, 'Your session has ended.');
  await page.getByText('Use a personal token').click();
  await inspect(page, 'sign-in-ended');
  await useToken(page, (await signIn(gateway, 'finance-lead')).token);
  await sees(page, 'Nothing has been rejected');
});

it('asks which workspace, and never shows one under the session of another', async () => {
  const page = await browser.open(gateway, '/receipts');
  await page.getByRole('link', { name: 'Change workspace' }).click();
  await page.getByRole('textbox', { name: 'Workspace' }).fill('../x');
  await page.keyboard.press('Enter');
  await sees(page, 'A name has 1 to 64');
  await inspect(page, 'sign-in-choice');
  await page.getByRole('textbox', { name: 'Workspace' }).fill(' Globex ');
  await page.keyboard.press('Enter');
  await sees(page, 'to workspace globex');
  await page.getByRole('link', { name: 'Go back to acme' }).click();
  await heading(page, 'Receipts');
});

it('tells an approver which role the other pages take', async () => {
  const page = await browser.open(gateway, '', { person: 'finance-lead' });
  await heading(page, 'Approvals');
  await page.getByRole('link', { name: 'Receipts (needs another role)' }).click();
  await sees(page, 'needs the role admin or auditor, and you have approver.');
  await inspect(page, 'forbidden');
});

it('has a page for a wrong address, and a way past the navigation', async () => {
  const page = await browser.open(gateway, '/nowhere');
  await sees(page, 'There is no page at this address');
  await inspect(page, 'not-found');
  await page.reload();
  await tabTo(page.getByRole('button', { name: 'Skip to the page' }), 1);
  await page.keyboard.press('Enter');
  await page.keyboard.press('Tab');
  await reads(page.locator(':focus'), ['Go to the first page']);
});

it('says when the gateway is out of reach, stays signed in, and recovers by itself', async () => {
  const page = await browser.open(gateway, '/receipts');
  await sees(page, 'No calls yet');
  await page.context().setOffline(true);
  await sees(page, 'This may be out of date. The gateway cannot be reached.');
  expect(await page.getByText('Live', { exact: true }).count()).toBe(0);
  await page.getByRole('link', { name: 'Approvals' }).click();
  await page.getByRole('link', { name: 'Expired' }).click();
  await sees(page, 'This could not be loaded');
  await page.getByRole('button', { name: 'Sign out' }).click();
  await sees(page, 'You are still signed in.');
  await inspect(page, 'offline');
  await page.context().setOffline(false);
  await sees(page, 'Nothing has expired');
});

it('keeps the other pages within reach when one cannot be drawn', async () => {
  const page = await browser.open(gateway, '/approvals');
  await page.route(/\/admin\/.*\/receipts$/, (route) => route.fulfill({ json: {} }));
  await page.getByRole('link', { name: 'Receipts' }).click();
  await sees(page, 'The console could not show this');
  await page.getByRole('link', { name: 'Approvals' }).click();
  await sees(page, 'Nothing is waiting');
});

describe('the checks of this suite', () => {
  it('notice a script, and a picture from elsewhere, which the browser also stops', async () => {
    const elsewhere = await Vendor.start();
    try {
      const page = await browser.open(gateway, '/receipts');
      const thrown = await page.evaluate((url) => {
        new Image().src = url;
        try {
          return (document.body.innerHTML = '<b></b>');
        } catch (error) {
          return error.message;
        }
      }, elsewhere.url);
      expect(thrown).toContain('TrustedHTML');
      await eventually(() =>
        expect(browser.faults).toEqual(
          expect.arrayContaining(['violated img-src', 'violated require-trusted-types-for']),
        ),
      );
      expect(elsewhere.seen).toEqual([]);
      await page.goto(elsewhere.url);
      expect(browser.faults).toContain(`asked for ${elsewhere.url}/`);
      await page.close();
      browser.faults.length = 0;
    } finally {
      await elsewhere.stop();
    }
  });

  it('notice faint text, stray green, a page too wide, and what the keyboard misses', async () => {
    const page = await browser.open(gateway, '/nowhere');
    await heading(page, 'Not found');
    await page.evaluate(() => {
      const add = (tag, style) => {
        const element = Object.assign(document.createElement(tag), { textContent: 'planted' });
        Object.assign(element.style, style);
        document.querySelector('.card').append(element);
      };
      add('p', { color: '#333' });
      add('p', { color: 'green', width: '500px' });
      add('div', { cursor: 'pointer' });
      add('button', { outline: 'none' });
    });
    const faults = (await faultsOf(page)).join('\n');
    for (const fault of [
      /^dark-wide: axe color-contrast: <p style="color: rgb\(51/m,
      /^light-wide: green, but not verified/m,
      /^light-narrow: too wide/m,
      /^light-wide: Tab does not reach: <div/m,
      /^light-wide: the focus does not show on: <button/m,
    ])
      expect(faults).toMatch(fault);
  });
});
