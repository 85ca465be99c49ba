import { imported } from '../../../test/support/specs.js';
import { buildRequest } from './index.js';

const getting = (paths, parameters = []) =>
  imported(Object.fromEntries(paths.map((path) => [path, { get: { operationId: path, parameters } }])));
const targetOf = ({ tools: [tool] }, args) => buildRequest(tool.operation, args).target;

describe('servers', () => {
  const servers = [{ url: 'https://api.example.com/v1' }];
  const on = (server, connection, root = { servers }) => {
    const paths = {
      '/a': { get: { operationId: 'a' } },
      '/b': { servers: [server], get: { operationId: 'b' } },
    };
    const { tools, skipped } = imported(paths, root, { connection });
    return skipped[0]?.overlay ?? skipped[0]?.reason ?? buildRequest(tools[1].operation, {}).server;
  };
  const baseUrl = 'http://127.0.0.1:9000/shop/v1';
  const regional = {
    url: 'https://{region}.example.com',
    variables: { region: { default: 'us', enum: ['us', 'eu'] } },
  };

  test.each([
    [{ url: 'https://api.example.com/v1/' }, [], undefined],
    [{ url: 'https://api.example.com/v2' }, [], 'http://127.0.0.1:9000/shop/v2'],
    [{ url: '/v2' }, [], 'http://127.0.0.1:9000/shop/v2'],
    [{ url: 'https://files.example.com/' }, [], 'hosts: [files.example.com]'],
    [{ url: 'https://files.example.com/up/' }, ['https://files.example.com'], 'https://files.example.com/up'],
    [{ url: 'https://files.example.com' }, ['https://*.example.com'], 'https://files.example.com'],
    [{ url: 'https://filesexample.com' }, ['https://*.example.com'], 'hosts: [filesexample.com]'],
    [
      { url: 'http://files.example.com' },
      ['https://files.example.com'],
      'hosts: ["http://files.example.com"]',
    ],
    [
      { url: 'https://files.example.com:8443' },
      ['https://*.example.com'],
      'hosts: ["files.example.com:8443"]',
    ],
    [{ url: 'https://files.example.com@a.test' }, ['https://files.example.com'], 'hosts: [a.test]'],
    [{ url: '//a.test' }, [], 'hosts: [a.test]'],
    [{ url: 'http://127.0.0.1:900' }, [], 'hosts: ["http://127.0.0.1:900"]'],
    [regional, ['https://eu.example.com'], 'https://eu.example.com'],
    [regional, [], 'hosts: [us.example.com]'],
    [{ url: 'wss://api.example.com' }, [], expect.stringContaining('not a whole http')],
  ])('%j with hosts %j gives %j', (server, hosts, expected) => {
    expect(on(server, { baseUrl, hosts })).toEqual(expected);
  });

  test("where every path names a server, the commonest is the document's, unless base_url is another", () => {
    const at = (host, operationId) => ({ servers: [{ url: `https://${host}` }], get: { operationId } });
    const paths = { '/a': at('b.test', 'a'), '/b': at('a.test', 'b'), '/c': at('a.test', 'c') };
    const names = (url) =>
      imported(paths, {}, { connection: { baseUrl: url } }).tools.map(({ name }) => name);
    expect([names(baseUrl), names('https://b.test')]).toEqual([['b', 'c'], ['a']]);
  });
});

describe('headers', () => {
  const names = ['X-Trace', 'Shop-Account', 'X-Forwarded-For', 'X_Original_URL', 'X-Key', 'Host'];
  const specOf = (allowHeaders, required = false) => {
    const parameters = names.map((name) => ({ name, in: 'header', required }));
    const components = { securitySchemes: { key: { type: 'apiKey', in: 'header', name: 'x-key' } } };
    const root = { components, security: [{ key: [] }] };
    return imported({ '/a': { get: { operationId: 'a', parameters } } }, root, { allowHeaders });
  };

  test.each([
    [undefined, ['X-Trace', 'Shop-Account']],
    [[], []],
    [['shop-*'], ['Shop-Account']],
    [['x-*', 'Host', 'X-Key', 'X-Undeclared'], ['X-Trace']],
    [['X-Forwarded-For'], ['X-Forwarded-For']],
  ])('%j allows %j', (allowed, expected) => {
    const [{ operation }] = specOf(allowed).tools;
    expect(operation.parameters.map(({ name }) => name)).toEqual(expected);
  });

  test('of two keys that go together, neither is withheld', () => {
    const keys = ['app', 'token'].map((name) => ({ name, in: 'query', type: 'apiKey' }));
    const root = { components: { securitySchemes: { app: keys[0], token: keys[1] } } };
    const countUnder = (security) =>
      imported({ '/a': { get: { operationId: 'a', parameters: keys, security } } }, root).tools[0].operation
        .parameters.length;
    expect([countUnder([{ app: [], token: [] }]), countUnder([{ token: [] }])]).toEqual([2, 1]);
  });

  test('an operation that requires one that is not allowed is skipped', () => {
    expect(specOf(undefined, true).skipped).toMatchObject([
      { overlay: 'allow_headers: ["*", x-forwarded-for, x_original_url]' },
    ]);
  });
});

describe('paths', () => {
  test.each([
    ['/gists/{v}', '/gists/starred', 'Starred', 'starred2'],
    ['/issues/{v}/labels', '/issues/comments/{id}', 'comments', '7'],
    ['/pulls/{v}', '/pulls/{id}.diff', '7.diff', '7'],
    ['/v1/{+v}', '/v1/{+parent}/topics', 'projects/p/topics/', 'projects/p/topics/t'],
    ['/v1/{+v}', '/v1/{+name}:cancel', 'jobs/j:cancel', 'jobs/j'],
  ])('a value in %s cannot reach %s', (path, other, bad, good) => {
    const spec = getting([path, other]);
    expect(() => targetOf(spec, { path: { v: bad } })).toThrow("another operation's path");
    expect(targetOf(spec, { path: { v: good } })).toContain(good);
  });

  test('the more particular operation takes any value, and another method is no rival', () => {
    const spec = getting(['/issues/comments/{v}', '/issues/{id}/labels']);
    expect(targetOf(spec, { path: { v: 'labels' } })).toBe('/issues/comments/labels');
    const paths = { '/a/{v}': { get: { operationId: 'a' } }, '/a/new': { post: { operationId: 'b' } } };
    expect(targetOf(imported(paths), { path: { v: 'new' } })).toBe('/a/new');
  });

  test.each([
    ['/a/{+v}', {}],
    ['/a/{v+}#x-id=Get', { name: 'v+' }],
    ['/a/{*v}', {}],
    ['/a/{v=shelves/*}', {}],
    ['/a/{v}', { allowReserved: true }],
    ['/a/{v}', { 'x-ms-skip-url-encoding': true }],
  ])('%s with %j keeps its slashes, and stays below its start', (path, settings) => {
    const send = (v) => targetOf(getting([path], [{ name: 'v', in: 'path', ...settings }]), { path: { v } });
    expect(send('b c/d?e#f%2F')).toBe('/a/b%20c/d%3Fe%23f%252F');
    for (const bad of ['../b', 'b/..', 'b/./c', '/b', 'b//c'])
      expect(() => send(bad)).toThrow(/^path\.v must not/);
  });

  test('a query in the key may hold parameters', () => {
    const spec = getting(['/a?op=list&id={van}&top={top}{&more}'], [{ name: 'van', in: 'path' }]);
    expect(targetOf(spec, { query: { id: 'x&y', top: '2' } })).toBe('/a?op=list&top=2&id=x%26y');
  });
});

describe('query', () => {
  const send = (settings, v) =>
    targetOf(getting(['/a'], [{ name: 'v', in: 'query', ...settings }]), { query: { v } });

  test('allowReserved keeps what cannot end the value or change it', () => {
    expect(send({ allowReserved: true }, 'a/b:c@d,e=f?[$]&#+;%41 ')).toBe(
      '/a?v=a/b:c@d,e=f?[$]%26%23%2B%3B%2541%20',
    );
    expect(send({ allowReserved: true, explode: false }, ['a/b', 'c,d'])).toBe('/a?v=a/b,c%2Cd');
    expect(send({}, 'a/b')).toBe('/a?v=a%2Fb');
  });

  test('"simple" in a query joins with commas', () => {
    expect(send({ style: 'simple' }, [1, 2])).toBe('/a?v=1,2');
  });
});
