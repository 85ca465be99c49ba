import { type Browser, type BrowserContext, chromium, type Page } from 'playwright-core';
import { eventually } from '#libs/testkit';

export const WIDE = { width: 1280, height: 800 };
export const NARROW = { width: 360, height: 740 };

const WAIT_MS = 30_000;
// Playwright turns off updates and the like. With no name to be found, whatever is left stays on this machine too.
const QUIET = ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1', '--no-proxy-server', '--no-pings'];

/**
 * One Chromium for a test file. A test fails if any of its pages asks another origin for anything, breaks the
 * content security policy, throws, or opens an alert.
 */
export function useBrowser() {
  let browser: Browser;
  const contexts: BrowserContext[] = [];
  const faults: string[] = [];

  beforeAll(async () => {
    browser = await chromium.launch({
      executablePath: process.env.CHROMIUM ?? '/usr/bin/chromium',
      args: QUIET,
    });
  });
  afterEach(async () => {
    await Promise.all(contexts.splice(0).map((context) => context.close()));
    expect(faults.splice(0)).toEqual([]);
  });
  afterAll(() => browser?.close());

  /** A browser that nobody has signed in to. It may be sent to `issuer`, but may fetch nothing from there. */
  async function blank(gateway, { issuer = undefined, phone = false } = {}): Promise<Page> {
    const context = await browser.newContext({
      baseURL: gateway.adminUrl,
      viewport: phone ? NARROW : WIDE,
      hasTouch: phone,
      locale: 'en-GB',
      timezoneId: 'UTC',
      reducedMotion: 'reduce',
      permissions: ['clipboard-read', 'clipboard-write'],
    });
    contexts.push(context);
    context.setDefaultTimeout(WAIT_MS);
    context.on('request', (request) => {
      const { origin } = new URL(request.url());
      const isSignIn = origin === issuer?.url && request.isNavigationRequest();
      if (origin !== gateway.adminUrl && !isSignIn) faults.push(`asked for ${request.url()}`);
    });
    context.on('weberror', (thrown) => faults.push(`threw ${thrown.error().message}`));
    context.on('dialog', (dialog) => {
      faults.push(`opened ${dialog.type()}`);
      void dialog.dismiss();
    });
    await context.exposeFunction('noteViolation', (what) => faults.push(`violated ${what}`));
    await context.addInitScript(() =>
      addEventListener('securitypolicyviolation', (event) =>
        globalThis.noteViolation(event.effectiveDirective),
      ),
    );
    return context.newPage();
  }

  /** Signs in by a one-time link and opens `path`, such as `/receipts`. With neither `role` nor `person`, as admin. */
  async function open(gateway, path: string, { phone = false, ...terms } = {}): Promise<Page> {
    const page = await blank(gateway, { phone });
    await page.goto(await linkTo(gateway, { ...terms, next: `/console/acme${path}` }));
    await page.getByRole('button', { name: 'Sign out' }).waitFor();
    return page;
  }

  return { blank, open, faults };
}

export async function linkTo(gateway, terms = {}): Promise<string> {
  const { status, body } = await gateway.admin('POST', '/console-links', terms);
  expect([status, body]).toMatchObject([201, {}]);
  return body.url;
}

/** Waits until the first match of `text` can be seen. */
export async function sees(within, text: string | RegExp): Promise<void> {
  const match = within.getByText(text).filter({ visible: true }).first();
  await match.waitFor().catch(async () => {
    throw new Error(`${match} is not at ${match.page().url()}:\n${await match.page().innerText('body')}`);
  });
}

/** Waits until the texts of `locator` equal `expected`, which may hold Jest's matchers. */
export function reads(locator, expected): Promise<void> {
  return eventually(async () => expect(await locator.allInnerTexts()).toEqual(expected), WAIT_MS);
}

/** The card with this title. */
export function card(page: Page, name: string) {
  return page.locator('section').filter({ has: page.getByRole('heading', { name, exact: true }) });
}

/** Presses Tab until `target` has the focus. */
export async function tabTo(target, presses = 60): Promise<void> {
  await target.waitFor();
  while (!(await target.evaluate((element) => element === document.activeElement))) {
    if (presses-- === 0) throw new Error(`Tab does not reach ${target}`);
    await target.page().keyboard.press('Tab');
  }
}

/** A request to the workspace's API with this page's session, past whatever the page would stop. */
export function sendFrom(page: Page, method: string, path: string, body = undefined) {
  return page.evaluate(
    async ([method, path, body]) => {
      const headers = {
        'x-csrf-token': localStorage.getItem('counterfoil.csrf.v1'),
        ...(body && { 'content-type': 'application/json' }),
      };
      const response = await fetch(`/admin/v1/workspaces/acme${path}`, { method, headers, body });
      return { status: response.status, body: await response.json().catch(() => undefined) };
    },
    [method, path, JSON.stringify(body)],
  );
}
