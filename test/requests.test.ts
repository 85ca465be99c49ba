import { eventually, Gateway, runCli, Vendor, writeFiles } from '#libs/testkit';
import { partsIn } from './support/specs.js';

const FILE = { type: 'string', format: 'binary' };
const data = Buffer.from([0, 255, 13, 10, 128]).toString('base64');
const taking = (type, schema) => ({ requestBody: { content: { [type]: { schema } } } });
const note = { type: 'string', maxLength: 3, description: 'A note.' };
const section = {
  type: 'object',
  properties: Object.fromEntries(Array.from({ length: 300 }, (_, at) => [`n${at}`, note])),
};
const LONG = { type: 'object', properties: { amount: { type: 'integer' }, a: section, b: section } };

let shop, files, gateway, key;
beforeAll(async () => {
  [shop, files] = await Promise.all([Vendor.start(), Vendor.start()]);
  const paths = {
    '/shelves/{label}': {
      parameters: [{ name: 'label', in: 'path', schema: { type: 'string' } }],
      get: {
        operationId: 'shelf',
        parameters: [
          { name: 'sizes', in: 'query', explode: false, schema: { type: 'array' } },
          { name: 'weight', in: 'query', style: 'deepObject', schema: { type: 'object' } },
        ],
      },
    },
    '/shelves/all': { get: { operationId: 'secretShelves' } },
    '/notes': {
      post: { operationId: 'note', ...taking('application/x-www-form-urlencoded', { $ref: 'note.yaml' }) },
    },
    '/logo': { put: { operationId: 'logo', ...taking('image/png', FILE) } },
    '/long': { post: { operationId: 'long', ...taking('application/json', LONG) } },
    '/secret': { post: { operationId: 'secretLong', ...taking('application/json', LONG) } },
    '/files': {
      servers: [{ url: `${files.url}/up` }],
      post: { operationId: 'upload', ...taking('multipart/form-data', { properties: { file: FILE } }) },
    },
    '/away': {
      get: { operationId: 'away', servers: [{ url: files.url.replace('127.0.0.1', 'localhost') }] },
    },
  };
  gateway = await Gateway.start({
    env: { SHOP_TOKEN: 'shop-token-value' },
    files: {
      'api/shop.json': JSON.stringify({
        openapi: '3.0.3',
        servers: [{ url: 'https://shop.example' }],
        paths,
      }),
      'api/note.yaml': 'properties: { qty: { maximum: 5 } }',
      'policies/all.cedar': 'permit (principal, action, resource);',
      'workspace.yaml': `version: 1
workspace: acme
connections:
  shop:
    target: open_api
    base_url: ${shop.url}
    hosts: ["${files.url}"]
    spec: api/shop.json
    auth: { scheme: bearer, secret: SHOP_TOKEN }
    allow_private: true
agents:
  support: { tools: ["shop.sh*", "shop.n*", "shop.l*", "shop.up*", "shop.a*"] }
  reader: { tools: [shop.shelf] }
`,
    },
  });
  ({ key } = await gateway.createKey('support'));
});
beforeEach(() => [shop, files].forEach((vendor) => vendor.reset()));
afterAll(() => Promise.all([gateway?.stop(), shop.stop(), files.stop()]));

const call = async (tool, args) => (await gateway.call(key, tool, args)).body;

it('sends path and query values as the document says', async () => {
  const query = { sizes: ['s', 'm'], weight: { min: 2, max: 9 } };
  await call('shop.shelf', { path: { label: 'top row/2?x#y' }, query });
  expect(shop.seen.map(({ url }) => url)).toEqual([
    '/shelves/top%20row%2F2%3Fx%23y?sizes=s,m&weight%5Bmin%5D=2&weight%5Bmax%5D=9',
  ]);
});

it('lets no path value reach a hidden operation', async () => {
  expect((await call('shop.shelf', { path: { label: 'all' } })).error.code).toBe('invalid_arguments');
  expect(shop.seen).toEqual([]);
});

it('sends a form as a form, and bytes as they are', async () => {
  await call('shop.note', { body: { memo: 'a&b +1', qty: 3 } });
  await call('shop.logo', { body: data });
  expect(shop.seen.map(({ headers, bytes }) => [headers['content-type'], bytes])).toEqual([
    ['application/x-www-form-urlencoded', Buffer.from('memo=a%26b%20%2B1&qty=3')],
    ['image/png', Buffer.from(data, 'base64')],
  ]);
});

it("uploads to the operation's own server, which must be among the hosts", async () => {
  await call('shop.upload', { body: { file: { data, filename: 'a.png' } } });
  expect((await call('shop.away', {})).error.code).toBe('unknown_tool');
  expect(shop.seen).toEqual([]);
  expect(files.seen).toMatchObject([
    { url: '/up/files', headers: { authorization: 'Bearer shop-token-value' } },
  ]);
  expect(await partsIn({ headers: files.seen[0].headers, body: files.seen[0].bytes })).toEqual([
    ['file', { data, filename: 'a.png', contentType: 'application/octet-stream' }],
  ]);
});

it('lists a long schema abridged, checks all of it, and gives any part on request', async () => {
  const listOf = async (bearer) => (await gateway.edge(bearer, 'GET', '/v1/tools')).body.tools;
  const { inputSchema } = (await listOf(key)).find(({ id }) => id === 'shop.long');
  expect(JSON.stringify(inputSchema).length).toBeLessThanOrEqual(16_000);
  expect(inputSchema.properties.body.properties.a.description).toContain('(abridged)');
  expect((await call('shop.long', { body: { a: { n299: 'four' } } })).error.message).toContain('at most 3');

  const asked = (tool, argument) => gateway.call(key, 'get_schema', { tool, argument });
  expect((await asked('shop__long', 'body.a')).text).toContain(
    `"n299":${JSON.stringify({ type: 'string', description: 'A note.', maxLength: 3 })}`,
  );
  expect((await asked('shop.long', 'body.c')).body.error.message).toContain('amount, a, b');
  expect((await asked('shop.secretLong', '')).body).toEqual((await asked('shop.never', '')).body);
  const reader = await gateway.createKey('reader');
  expect((await listOf(reader.key)).map(({ id }) => id)).toEqual(['shop.shelf', 'get_receipt']);
});

it('follows a change to a file that the spec refers to, and one that is yet to be written', async () => {
  const answers = (code) =>
    eventually(async () => expect((await call('shop.note', { body: { qty: 6 } })).error?.code).toBe(code));
  await answers('invalid_arguments');
  await writeFiles(gateway.folder, { 'api/note.yaml': '$ref: more/note.yaml' });
  await answers('unknown_tool');
  await writeFiles(gateway.folder, { 'api/more/note.yaml': 'properties: { qty: { maximum: 6 } }' });
  await answers(undefined);
});

it('prints the overlay line for a skipped operation', async () => {
  const listed = (...flags) => runCli(['openapi-tools', 'api/shop.json', ...flags], { cwd: gateway.folder });
  expect((await listed()).stdout).toContain(`add to the connection: hosts: ["${files.url}"]`);
  const { skipped } = JSON.parse((await listed('--json', '--host', files.url)).stdout);
  expect(skipped).toEqual([
    {
      method: 'GET',
      path: '/away',
      reason: expect.stringContaining('another server'),
      overlay: expect.stringMatching(/^hosts: \["http:\/\/localhost:\d+"\]$/),
    },
  ]);
});
