import { execFileSync } from 'node:child_process';
import { jsonOf, nextPageOf, nextStep, ToolError, url, workerHandler } from './index.js';

const ok = (json) => ({ status: 200, headers: {}, json });
const stepOf = (run, answers = [], tool = 'run') =>
  nextStep({ run }, { protocol: 1, tool, receiptId: 'r', arguments: {}, answers });

it('requests that are made together are planned one at a time, in order', async () => {
  const both = (_, vendor) => Promise.all(['/a', '/b'].map((path) => vendor.json('GET', path)));
  expect((await stepOf(both)).request.url).toBe('/a');
  expect((await stepOf(both, [ok(1)])).request.url).toBe('/b');
  expect((await stepOf(both, [ok(1), ok(2)])).result).toEqual([1, 2]);
});

it('a pause is no failure to the sequence', async () => {
  const careful = (_, vendor) => vendor.json('POST', '/a').catch(() => vendor.json('POST', '/undo'));
  expect((await stepOf(careful)).request.url).toBe('/a');
  expect((await stepOf(careful, [{ status: 400, headers: {} }])).request.url).toBe('/undo');
});

it('a request that nobody awaits is still made before the result', async () => {
  expect((await stepOf(async (_, vendor) => void vendor.json('POST', '/a'))).request.url).toBe('/a');
});

it('a run that leaves an answer unused is a fault', async () => {
  await expect(stepOf(async () => 1, [ok(1)])).rejects.toThrow('0 requests in this run, and 1');
});

it('an inherited name is no tool', async () => {
  expect((await stepOf(async () => 1, [], 'constructor')).error.message).toContain('no tool');
});

it('only a 2xx with JSON or nothing is read as JSON', () => {
  expect(jsonOf({ status: 204, headers: {} })).toBeNull();
  expect(() => jsonOf({ status: 200, headers: {}, text: '<html>' })).toThrow('not with JSON');
  expect(() => jsonOf({ status: 200, headers: {}, fault: 'its answer was cut short' })).toThrow('cut short');
  expect(() => jsonOf({ ...ok({ message: 'No funds' }), status: 402 })).toThrow('402: No funds');
});

it('url encodes each value, and refuses one that would move the path', () => {
  expect(url`/a/${'b/c?'}/${['d', 'é']}?q=${'..&'}&n=${7}`).toBe('/a/b%2Fc%3F/d/%C3%A9?q=..%26&n=7');
  for (const value of ['', '.', '..', 'a/../b', ['a', '..']])
    expect(() => url`/a/${value}`).toThrow(ToolError);
});

it.each([
  ['<a>; rel="prev", <b?c=1,2>; rel="next", <d>; rel="last"', 'b?c=1,2'],
  ['<a>;rel=next', 'a'],
  ['<a>; title="x"; REL="first next"', 'a'],
  ['<a>; rel="next-archive"', undefined],
  [undefined, undefined],
])('the next page of %s is %s', (link, next) => {
  expect(nextPageOf({ headers: { link } })).toBe(next);
});

it('a worker does not start with a signing key, or with no name', () => {
  const options = { connection: 'acme/shop', publicKey: `cf_wsec_${'a'.repeat(43)}`, tools: {} };
  expect(() => workerHandler(options)).toThrow('must begin with cf_wpub_');
  expect(() => workerHandler({ ...options, connection: 'shop' })).toThrow('such as acme/github');
});

it('the package exports it, with two dependencies, and still allows deep imports', () => {
  const hook = `export const load = (url, context, next) => (/zod|contracts|undici|nestjs/.test(url) ? Promise.reject(url) : next(url, context));`;
  const script = `
    import { createRequire, register } from 'node:module';
    register(${JSON.stringify(`data:text/javascript,${encodeURIComponent(hook)}`)});
    const { workerHandler } = await import('counterfoil/worker');
    const { parseJson } = await import('counterfoil/dist/libs/json/src/index.js');
    console.log(typeof workerHandler, typeof parseJson, createRequire(import.meta.url)('counterfoil/package.json').name);`;
  expect(String(execFileSync(process.execPath, ['--input-type=module', '-e', script]))).toBe(
    'function function counterfoil\n',
  );
});
