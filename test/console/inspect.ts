import { join } from 'node:path';
import axe from 'axe-core';
import type { Page } from 'playwright-core';
import { NARROW, WIDE } from './browser.js';

const LOOKS = [
  { colorScheme: 'light', size: 'wide', keys: true },
  { colorScheme: 'dark', size: 'wide', coloursOnly: true },
  { colorScheme: 'dark', size: 'narrow', coloursOnly: true },
  { colorScheme: 'light', size: 'narrow', keys: true },
] as const;

/**
 * What every page must pass, light and dark, wide and narrow. Wait for the page's own content first.
 * With CONSOLE_SHOTS set to a folder, it also leaves NAME-light-wide.png and the other three there.
 */
export async function inspect(page: Page, name: string): Promise<void> {
  expect({ [name]: await faultsOf(page, name) }).toEqual({ [name]: [] });
}

export async function faultsOf(page: Page, name?: string): Promise<string[]> {
  const before = page.viewportSize();
  const faults = [];
  await page.waitForFunction(() => !document.querySelector('[aria-busy=true]'));
  if (!(await page.evaluate(() => 'axe' in globalThis))) await page.evaluate(axe.source);
  const focused = await page.evaluateHandle(() => document.activeElement);
  for (const { colorScheme, size, keys, coloursOnly } of LOOKS) {
    const look = `${colorScheme}-${size}`;
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(size === 'wide' ? WIDE : NARROW);
    await page.evaluate(() => scrollTo(0, 0));
    if (name && process.env.CONSOLE_SHOTS)
      await shoot(page, join(process.env.CONSOLE_SHOTS, `${name}-${look}.png`));
    const found = [
      ...(await page.evaluate(axeFaults, coloursOnly)),
      ...(await page.evaluate(strayGreens)),
      ...(await page.evaluate(overflow)),
      ...(keys ? await keyboardFaults(page) : []),
    ];
    faults.push(...found.map((fault) => `${look}: ${fault}`));
    await focused.evaluate((element) =>
      element === document.body ? document.activeElement.blur() : element.focus(),
    );
  }
  await page.setViewportSize(before);
  return faults;
}

/** The window as it stands, for the README. */
export async function portray(page: Page): Promise<void> {
  if (process.env.CONSOLE_SHOTS)
    await page.screenshot({ path: join(process.env.CONSOLE_SHOTS, 'console.png') });
}

/** The window is made as tall as the page, so that what is fixed to its edges stays at them. */
async function shoot(page: Page, path: string): Promise<void> {
  const size = page.viewportSize();
  const height = await page.evaluate(() =>
    document.querySelector(':modal') ? 0 : document.documentElement.scrollHeight,
  );
  await page.mouse.move(0, 0);
  await page.setViewportSize({ ...size, height: Math.max(size.height, height) });
  await page.screenshot({ path, caret: 'initial' });
  await page.setViewportSize(size);
}

async function keyboardFaults(page: Page): Promise<string[]> {
  const watch = await page.evaluateHandle(watchFocus);
  // A date takes four presses, and the browser's own controls one more.
  const count = await watch.evaluate(({ left }) => left.size);
  for (let round = 0; round < 5 && (await watch.evaluate(({ left }) => left.size)) > 0; round++)
    for (let press = 0; press <= count; press++) await page.keyboard.press('Tab');
  return watch.evaluate((watching) => watching.end());
}

// The rest run in the page.

async function axeFaults(coloursOnly: boolean): Promise<string[]> {
  const { violations } = await globalThis.axe.run(document, {
    preload: false,
    resultTypes: ['violations'],
    ...(coloursOnly
      ? { runOnly: ['color-contrast', 'link-in-text-block'] }
      : { rules: { 'target-size': { enabled: true } } }),
  });
  return violations
    .filter(({ impact }) => impact !== 'minor')
    .flatMap(({ id, nodes }) =>
      nodes.map((node) => `axe ${id}: ${node.html.slice(0, 160)} ${node.failureSummary}`),
    );
}

function strayGreens(): string[] {
  const isGreen = (colour: string) => {
    const scale = colour.startsWith('rgb') ? 255 : 1;
    const [red, green, blue] = (colour.match(/[\d.]+/g) ?? []).map((part) => Number(part) / scale);
    return green - Math.max(red, blue) > 0.03;
  };
  return [...document.body.querySelectorAll(':not(.tone-verified, .tone-verified *)')]
    .filter((element) => {
      const { color, backgroundColor, borderTopColor, fill, stroke } = getComputedStyle(element);
      return [color, backgroundColor, borderTopColor, fill, stroke].some(isGreen);
    })
    .map((element) => `green, but not verified: ${element.outerHTML.slice(0, 160)}`);
}

function overflow(): string[] {
  const root = document.documentElement;
  return [root, ...document.querySelectorAll('.card, dialog[open]')]
    .filter((box) => box.scrollWidth > box.clientWidth + 1)
    .map((box) => `too wide by ${box.scrollWidth - box.clientWidth}px: ${box.outerHTML.slice(0, 120)}`);
}

function watchFocus() {
  const CONTROLS = 'a[href], button, input, select, textarea, summary, [tabindex="0"]';
  const all = [...(document.querySelector(':modal') ?? document.body).querySelectorAll('*')];
  const isForMouseOnly = (element) =>
    getComputedStyle(element).cursor === 'pointer' && !element.closest(`${CONTROLS}, label`);
  const left = new Set(
    all.filter(
      (element) =>
        element.checkVisibility() &&
        !element.disabled &&
        (element.matches(CONTROLS) || isForMouseOnly(element)),
    ),
  );
  const unmarked = new Set();
  const note = ({ target }) => {
    const isMarked = [null, '::after'].some((part) => getComputedStyle(target, part).outlineStyle !== 'none');
    if (left.delete(target) && !isMarked) unmarked.add(target);
    // Arrows move among radio buttons.
    if (target.type === 'radio')
      for (const each of document.getElementsByName(target.name)) left.delete(each);
  };
  addEventListener('focusin', note);
  const named = (what, elements) =>
    [...elements]
      .filter((each) => each.isConnected)
      .map((each) => `${what}: ${each.outerHTML.slice(0, 160)}`);
  return {
    left,
    end() {
      removeEventListener('focusin', note);
      return [...named('Tab does not reach', left), ...named('the focus does not show on', unmarked)];
    },
  };
}
