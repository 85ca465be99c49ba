import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { eventually, Gateway, runCli, scratchFolder, Vendor, writeFiles } from '#libs/testkit';
import { SHOP_TOKEN, shopFiles } from './support/shop.js';

const [NEW_TOKEN, OLD_TOKEN] = ['n'.repeat(32), `${'a'.repeat(32)},${'b'.repeat(32)}`];

let gateway, vendor, scratch, leaver, stayer;

const apply = (folder, ...flags) =>
  runCli(['apply', join(scratch, folder), ...flags], {
    env: { COUNTERFOIL_ADMIN_URL: gateway.adminUrl, COUNTERFOIL_ADMIN_TOKEN: `${NEW_TOKEN} ${OLD_TOKEN}` },
  });
const held = async () => ({
  keys: (await gateway.admin('GET', '/keys')).body.keys
    .filter((key) => !key.revokedAt)
    .map(({ agent }) => agent)
    .sort(),
  secrets: (await gateway.admin('GET', '/secrets')).body.secrets.map(({ name }) => name),
});

beforeAll(async () => {
  [vendor, scratch] = [await Vendor.start(), await scratchFolder()];
  gateway = await Gateway.start({
    files: shopFiles(vendor.url, { agents: 'leaver: { groups: [support], tools: ["shop.*"] }' }),
    env: { SHOP_TOKEN: 'the-first-value', COUNTERFOIL_ADMIN_TOKEN: `${NEW_TOKEN} ${OLD_TOKEN}` },
  });
  [leaver, stayer] = [await gateway.createKey('leaver'), await gateway.createKey('support')];
  await gateway.admin('PUT', '/secrets/UNUSED', { value: 'CANARY-unused' });
  await writeFiles(
    join(scratch, 'next'),
    shopFiles(vendor.url, { connection: 'headers: { x-tenant: CANARY-header }' }),
  );
  await writeFiles(scratch, {
    'secrets/SHOP_TOKEN': `\uFEFF${SHOP_TOKEN}\r\n`,
    'secrets/STRAY': 'CANARY-stray',
    'secrets/.hidden': '',
    'empty/SHOP_TOKEN': '\n',
  });
}, 120_000);

afterAll(async () => {
  await gateway?.stop();
  await vendor.stop();
  await rm(scratch, { recursive: true });
});

it('takes each admin token, a comma being part of one', async () => {
  const statusFor = async (token) =>
    (
      await fetch(`${gateway.adminUrl}/admin/v1/workspaces`, {
        headers: { authorization: `Bearer ${token}` },
      })
    ).status;
  const tokens = [NEW_TOKEN, OLD_TOKEN, ...OLD_TOKEN.split(','), ''];
  expect(await Promise.all(tokens.map(statusFor))).toEqual([200, 200, 401, 401, 401]);
});

it('refuses to start with a short token among several', async () => {
  const { code, stderr } = await runCli(['serve', 'control'], {
    env: { COUNTERFOIL_ADMIN_TOKEN: `${NEW_TOKEN} short` },
  });
  expect([code, stderr]).toEqual([2, expect.stringContaining('COUNTERFOIL_ADMIN_TOKEN must be at least 32')]);
});

it('prints a diff with no secret in it, and changes nothing', async () => {
  const before = await held();
  const { code, stdout, stderr } = await apply(
    'next',
    '--dry-run',
    '--prune',
    '--secrets-dir',
    join(scratch, 'secrets'),
  );
  expect(code).toBe(0);
  expect(stdout.split('\n').slice(0, 7)).toEqual([
    'Workspace acme would change from version 1.',
    `- would revoke ${leaver.id} of agent leaver`,
    '- would delete secret UNUSED',
    '! would seal secret SHOP_TOKEN',
    '',
    '@@ agents leaver: removed @@',
    '- name: leaver',
  ]);
  expect(stdout).toContain('+   x-tenant: (hidden value 1)');
  expect(stdout + stderr).not.toContain('CANARY');
  expect(await held()).toEqual(before);
  expect((await gateway.admin('GET', '/versions/2/policies')).status).toBe(404);
  expect((await gateway.call(leaver.key, 'shop.getOrder', { path: { id: '1' } })).status).toBe(200);
  expect(vendor.seen.at(-1).headers.authorization).toBe('Bearer the-first-value');
});

it('plans a new workspace without making it', async () => {
  await writeFiles(join(scratch, 'other'), shopFiles(vendor.url, { workspace: 'other' }));
  const { stdout } = await apply('other', '--dry-run');
  expect(stdout).toMatch(/^Workspace other would be created\.\n[^]*^\+ tools shop\.getOrder$/m);
  expect((await gateway.admin('GET', '/../other/keys')).status).toBe(404);
});

it('refuses in a dry run what an apply would refuse', async () => {
  const files = {
    'workspace.yaml': `version: 1\nworkspace: acme\nenv: prod\nconnections:\n  shop: { target: mcp_remote, url: "https://mcp.example/mcp" }\n`,
  };
  const [planned, applied] = [
    await gateway.admin('POST', '/plan', { files }),
    await gateway.admin('PUT', '', { files }),
  ];
  expect(planned.text).toContain('its tier is fixed');
  expect([planned.status, planned.body]).toEqual([422, applied.body]);
});

it('applies nothing with a bad revision or secret file', async () => {
  expect(await apply('next', '--revision', '')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--revision must be'),
  });
  expect(await apply('next', '--prune', '--secrets-dir', join(scratch, 'empty'))).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('empty/SHOP_TOKEN: No value'),
  });
  expect((await gateway.admin('GET', '/versions/2/policies')).status).toBe(404);
});

it('records the revision with the version that it made, and removes nothing unasked', async () => {
  const { stdout } = await apply('next', '--revision', 'abc1234');
  expect(stdout).toBe('Applied workspace acme as version 2, from revision abc1234: 3 tools, 2 agents.\n');
  expect(await held()).toEqual({ keys: ['leaver', 'support'], secrets: ['SHOP_TOKEN', 'UNUSED'] });
  await eventually(async () =>
    expect((await gateway.admin('GET', '/versions/2')).body).toMatchObject({
      version: 2,
      revision: 'abc1234',
      by: 'admin',
    }),
  );
  expect((await apply('next', '--dry-run')).stdout).toBe(
    'Workspace acme would stay at version 2 (revision abc1234).\n',
  );
});

it('seals the files that are named, and prunes what is not', async () => {
  const { stdout, stderr } = await apply(
    'next',
    '--prune',
    '--revision',
    'def5678',
    '--secrets-dir',
    join(scratch, 'secrets'),
    '--json',
  );
  expect(JSON.parse(stdout)).toMatchObject({
    changed: false,
    sealed: ['SHOP_TOKEN'],
    pruned: { keys: [{ id: leaver.id, agent: 'leaver' }], secrets: ['UNUSED'] },
  });
  expect(stderr).toContain('names no secret STRAY');
  expect(await held()).toEqual({ keys: ['support'], secrets: ['SHOP_TOKEN'] });
  await eventually(async () => {
    await gateway.call(stayer.key, 'shop.getOrder', { path: { id: '1' } });
    expect(vendor.seen.at(-1).headers.authorization).toBe(`Bearer ${SHOP_TOKEN}`);
  });
  expect((await gateway.admin('POST', '/prune')).body).toEqual({ keys: [], secrets: [] });
});
