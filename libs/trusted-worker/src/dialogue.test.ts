import { posix } from 'node:path';
import fc from 'fast-check';
import { Breach, Dialogue } from './index.js';

const connection = {
  name: 'shop',
  baseUrl: 'https://api.shop.example/v1',
  hosts: ['https://files.shop.example', 'https://*.cdn.example'],
  auth: { scheme: 'header', name: 'X-Key', secret: 'KEY' },
  headers: { 'x-version': '1' },
  trustedWorker: { methods: ['GET', 'POST'], readPosts: ['/search'], allowHeaders: ['x-*', 'authorization'] },
};
const dialogueOf = (readOnly = false) => new Dialogue(connection, { id: 'shop.do', readOnly }, 'rcpt_1', {});
const replyOf = (request) =>
  JSON.stringify({ protocol: 1, request: { method: 'GET', url: '/a', ...request } });
const planOf = (request, dialogue = dialogueOf()) => dialogue.read(replyOf(request)).plan;

it.each([
  ['/a/b%2Fc?d[0]=../e', undefined, '/a/b%2Fc?d[0]=../e', 'api.shop.example'],
  ['https://API.shop.example:443/v1/a?page=2', undefined, '/a?page=2', 'api.shop.example'],
  ['https://files.shop.example?x', 'https://files.shop.example', '/?x', 'files.shop.example'],
  ['https://customer-7.cdn.example/a..b', 'https://customer-7.cdn.example', '/a..b', '*.cdn.example'],
])('%s is allowed', (url, server, target, host) => {
  expect(planOf({ url })).toMatchObject({ request: { server, target }, host, writes: false });
});

it.each([
  ...[
    '',
    'a',
    '/a b',
    '/a#b',
    '/a\r\nx: y',
    '/a\\b',
    '/é',
    '/%zz',
    'ftp://files.shop.example/a',
    `/${'a'.repeat(9000)}`,
  ],
  ...[
    '//other.example/a',
    '/../admin',
    '/a/.',
    '/%2e%2E/admin',
    '/..%2fadmin',
    '/%252e%252e/admin',
    '/..;/admin',
    '/a%5c..%5cb',
  ],
  ...[
    'https://api.shop.example/v10',
    'https://api.shop.example/admin',
    'https://api.shop.example/v1/../admin',
  ],
  ...[
    'http://api.shop.example/v1/a',
    'https://api.shop.example:8443/v1/a',
    'https://api.shop.example.other.example/v1',
  ],
  ...[
    'https://api.shop.example@other.example/v1',
    'https://me@files.shop.example/',
    'https://cdn.example/',
    'https://xcdn.example/',
  ],
  ...['/a?_method=DELETE', '/a?x=1&%5Fmeth%6Fd=DELETE'],
])('the URL %.60j is refused', (url) => {
  expect(() => planOf({ url })).toThrow(Breach);
});

it('no path that is allowed leaves base_url, however often it is decoded', () => {
  const piece = fc.constantFrom('/', '.', '..', 'a', '%2e', '%2f', '%5c', '%25', '2e', '%252f');
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 7 }), (pieces) => {
      let path;
      try {
        path = `/v1${planOf({ url: `/${pieces.join('')}` }).request.target}`;
      } catch (error) {
        return error instanceof Breach;
      }
      const readings = [path, unescape(path), unescape(unescape(path))];
      return readings.every((read) => posix.normalize(read.replaceAll('\\', '/')).startsWith('/v1/'));
    }),
    { seed: 1, numRuns: 2000 },
  );
});

it.each([
  [{ method: 'DELETE' }, 'a method'],
  [{ method: 'get' }, 'a method'],
  [{ json: {} }, 'GET with a body'],
  [{ method: 'POST', json: {}, text: '' }, 'more than one'],
  [{ method: 'POST', json: { _method: 'DELETE' } }, '_method'],
  [
    { method: 'POST', text: '_method=PUT', headers: { 'Content-Type': 'application/x-www-form-urlencoded' } },
    '_method',
  ],
  [{ method: 'POST', base64: '!' }, 'malformed "request.base64"'],
  [{ headers: { 'x-a': 'b\r\nc: d' } }, 'malformed "request.headers"'],
  ...[
    'Authorization',
    'Host',
    'Cookie',
    'Range',
    'X-Key',
    'X-Version',
    'X-HTTP-Method-Override',
    'X-Forwarded-Host',
  ].map((name) => [{ headers: { [name]: 'x' } }, 'a header']),
])('%j is refused', (request, cause) => {
  expect(() => planOf(request)).toThrow(cause);
});

it.each([
  '',
  '[]',
  '{"protocol":2,"result":1}',
  '{"protocol":1}',
  '{"protocol":1,"result":1,"error":{"message":"x"}}',
])('the reply %j is refused', (text) => expect(() => dialogueOf().read(text)).toThrow(Breach));

it('a body keeps its digits, and null is a result', () => {
  const reply =
    '{"protocol":1,"request":{"method":"POST","url":"/a","headers":{"X-A":"b"},"json":[9007199254740993,1.50]}}';
  expect(dialogueOf().read(reply).plan.request).toMatchObject({
    body: '[9007199254740993,1.50]',
    headers: { 'content-type': 'application/json', 'x-a': 'b' },
  });
  expect(dialogueOf().read('{"protocol":1,"result":null,"later":1}')).toEqual({
    kind: 'result',
    result: null,
  });
});

it('only the workspace can make a POST a read, and the worker can make a GET a write', () => {
  expect(planOf({ method: 'POST', url: '/search?q=1' }, dialogueOf(true)).writes).toBe(false);
  for (const request of [
    { method: 'POST', url: '/a', writes: false },
    { method: 'POST', url: 'https://files.shop.example/search' },
    { writes: true },
  ])
    expect(() => planOf(request, dialogueOf(true))).toThrow('only reads');
});

it.each(
  [
    ['POST', '', 4, 'more than 4 writes'],
    ['GET', '', 32, 'more than 32 requests'],
    ['GET', 'x'.repeat(3 * 2 ** 20), 3, 'more than 8 MiB'],
  ].map(([method, text, allowed, cause]) => ({ method, text, allowed, cause })),
)('a call ends at $cause', ({ method, text, allowed, cause }) => {
  const dialogue = dialogueOf();
  const step = () => {
    dialogue.question();
    planOf({ method }, dialogue);
    dialogue.add({ status: 200, headers: {}, text });
  };
  for (let at = 0; at < allowed; at++) step();
  expect(step).toThrow(cause);
});
