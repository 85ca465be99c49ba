import { readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { parse } from 'yaml';
import { runCli, scratchFolder, writeFiles } from '#libs/testkit';

const MAIN = '# Ours.\nversion: 1\nworkspace: acme\n';
const get = (operationId) => ({ operationId, responses: { 200: { description: 'It.' } } });
const paths = { '/notes': { get: get('listNotes'), post: get('addNote') } };
const specOf = (rest) => JSON.stringify({ info: { title: 'Notes', version: '1' }, paths, ...rest });
let folder;

beforeEach(async () => {
  folder = await scratchFolder();
  await writeFiles(folder, { 'ws/workspace.yaml': MAIN });
});
afterEach(() => rm(folder, { recursive: true }));

const add = (...args) => runCli(['connectors', 'add', ...args, '--dir', 'ws'], { cwd: folder });
const main = () => readFile(join(folder, 'ws/workspace.yaml'), 'utf8');
const contents = async () => [await main(), await readdir(join(folder, 'ws'), { recursive: true })];

test('a pack can be added twice, under two names, but not under one', async () => {
  const first = await add('stripe');
  expect(first).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/Set STRIPE_API_KEY and STRIPE_WEBHOOK_SECRET/),
  });
  const second = JSON.parse((await add('pay-eu', '--pack', 'stripe', '--json')).stdout);
  expect(second.secrets).toEqual(['PAY_EU_API_KEY', 'PAY_EU_WEBHOOK_SECRET']);
  expect(second.tools).toContain('pay-eu.createRefund');
  expect(await readFile(join(folder, 'ws/connectors/pay-eu/CONNECTOR.md'), 'utf8')).toContain(
    '/webhooks/acme/pay-eu',
  );
  const before = await contents();
  expect(before[0].startsWith(MAIN)).toBe(true);
  expect(await add('stripe')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/already has a connection/),
  });
  expect(await contents()).toEqual(before);
});

test.each([
  [
    {
      openapi: '3.0.3',
      servers: [{ url: '/v0' }, { url: 'https://{zone}.example/v1', variables: { zone: { default: 'eu' } } }],
      security: [{ key: [] }],
      components: {
        securitySchemes: {
          old: { type: 'http', scheme: 'Basic' },
          key: { type: 'apiKey', in: 'header', name: 'X-Key' },
        },
      },
    },
    { base_url: 'https://eu.example/v1', auth: { scheme: 'header', name: 'X-Key', secret: 'NOTES_API_KEY' } },
  ],
  [
    {
      swagger: '2.0',
      host: 'notes.example',
      basePath: '/api',
      securityDefinitions: { b: { type: 'basic' } },
    },
    { base_url: 'https://notes.example/api', auth: { scheme: 'basic', secret: 'NOTES_CREDENTIALS' } },
  ],
])(
  'a document gives its address and credential, and only its reads are permitted %#',
  async (rest, expected) => {
    await writeFiles(folder, { 'my specs/notes.json': specOf(rest) });
    expect(await add('notes', '--spec', 'my specs/notes.json')).toMatchObject({ code: 0 });
    expect(parse(await main()).connections.notes).toEqual({
      target: 'open_api',
      spec: '../my specs/notes.json',
      ...expected,
    });
    const cases = Object.entries({ listNotes: 'allow', addNote: 'deny' }).map(([name, expect]) => ({
      name,
      agent: 'clerk',
      tool: `notes.${name}`,
      expect,
    }));
    await writeFiles(folder, {
      'ws/workspace.yaml': `${await main()}agents: { clerk: { groups: [notes-users], tools: ["notes.*"] } }\n`,
      'ws/policies/notes.test.yaml': JSON.stringify({ version: 1, cases }),
    });
    const tested = await runCli(['policy', 'test', join(folder, 'ws'), '--json']);
    expect(JSON.parse(tested.stdout)).toMatchObject({ ok: true, passed: 2 });
  },
);

test.each([
  [['strype'], 2, /no pack "strype".*stripe/],
  [['Stripe!'], 2, /lower-case letters/],
  [['twilio'], 2, /--set account_sid=VALUE/],
  [['twilio', '--set', 'account_sid=AC"1'], 2, /--set account_sid=VALUE/],
  [['github', '--set', 'owner=me'], 2, /no setting "owner"/],
  [['notes', '--spec', 'missing.json'], 2, /no such file/],
  [['notes', '--spec', 'notes.json'], 2, /--base-url/],
  [
    ['notes', '--spec', 'broken.json', '--base-url', 'https://notes.example'],
    1,
    /broken\.json:1:\d+: invalid JSON/,
  ],
  [['stripe', '--base-url', 'ftp://pay.example'], 1, /base_url/],
  [['stripe', '--spec', 'notes.json'], 1, /PostRefunds/],
])('%j names its fault and changes nothing', async (args, code, cause) => {
  await writeFiles(folder, { 'notes.json': specOf({ openapi: '3.1.0' }), 'broken.json': '{"openapi": tru}' });
  const before = await contents();
  const ran = await add(...args);
  expect([ran.code, ran.stdout + ran.stderr]).toEqual([code, expect.stringMatching(cause)]);
  expect(await contents()).toEqual(before);
});
