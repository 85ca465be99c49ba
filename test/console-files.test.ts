import { readdir, readFile } from 'node:fs/promises';
import { databases, Fleet } from '#libs/testkit';

let fleet;
const get = (path, init = {}) => fetch(fleet.adminUrl + path, { redirect: 'manual', ...init });

beforeAll(async () => {
  fleet = await Fleet.empty({ DATABASE_URL: await databases[0].create() });
  await fleet.add('control');
});
afterAll(() => fleet.stop());

test.each(['/console/', '/console/acme/approvals/apr_1', '/console/acme/tools/shop.createRefund?x=1'])(
  '%s is the built page, which nobody keeps',
  async (path) => {
    const response = await get(path);
    expect(await response.text()).toBe(await readFile('dist/console/index.html', 'utf8'));
    expect(Object.fromEntries(response.headers)).toMatchObject({
      'content-type': expect.stringMatching(/^text\/html/),
      'cache-control': 'no-store',
    });
  },
);

test.each(['/', '/console'])('%s leads to the console', async (path) => {
  expect((await get(path)).headers.get('location')).toBe('/console/');
});

test('the page names only files of its own, and each asset may be kept for good', async () => {
  const page = await (await get('/console/')).text();
  const named = [...page.matchAll(/\b(?:src|href)="([^"]*)"/g)].map(([, path]) => path);
  expect(named).toContainEqual(expect.stringMatching(/\.js$/));
  for (const path of named)
    expect([path, (await get(path)).status]).toEqual([expect.stringMatching(/^\/console\//), 200]);
  for (const name of await readdir('dist/console/assets')) {
    const response = await get(`/console/assets/${name}`);
    expect(response.headers.get('cache-control')).toContain('immutable');
    expect(await response.text()).toBe(await readFile(`dist/console/assets/${name}`, 'utf8'));
  }
});

test('an asset that is not there is not found, and nobody keeps that answer', async () => {
  const response = await get('/console/assets/gone-1234.js');
  expect([response.status, response.headers.get('cache-control')]).toEqual([404, 'no-store']);
});

test.each([
  '..%2f..%2fpackage.json',
  'assets/..%2f..%2fcli%2fsrc%2fmain.js',
  '..%5c..%5cpackage.json',
  '%00.js',
])('/console/%s is no file', async (path) => {
  expect(await (await get(`/console/${path}`)).text()).toBe(
    await readFile('dist/console/index.html', 'utf8'),
  );
});

test.each(['/console/', '/console/assets/gone.js', '/admin/v1/workspaces', '/admin/v1/sign-in'])(
  '%s can run no script but our files, and cannot be framed',
  async (path) => {
    const { headers } = await get(path);
    const policy = Object.fromEntries(
      headers
        .get('content-security-policy')
        .split('; ')
        .map((each) => each.split(/ (.*)/)),
    );
    expect(policy).toMatchObject({
      'default-src': "'none'",
      'script-src': "'self'",
      'frame-ancestors': "'none'",
      'base-uri': "'none'",
    });
    expect(new Set(Object.values(policy))).toEqual(new Set(["'none'", "'self'", "'script'"]));
    expect([headers.get('x-content-type-options'), headers.get('referrer-policy')]).toEqual([
      'nosniff',
      'no-referrer',
    ]);
  },
);
