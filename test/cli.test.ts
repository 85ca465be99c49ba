import { spawnSync } from 'node:child_process';
import { mkdir, rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { eventually, freePort, Gateway, runCli, scratchFolder, Vendor, writeFiles } from '#libs/testkit';
import { SHOP_TOKEN, shopFiles } from './support/shop.js';

let vendor, gateway, scratch, key;

/** Runs a command in the workspace folder, where it needs no options. */
const cli = (args, options = {}) => runCli(args, { cwd: gateway.folder, ...options });

async function json(args, options?) {
  const { code, stdout, stderr } = await cli([...args, '--json'], options);
  expect({ code, stderr }).toMatchObject({ code: 0 });
  return JSON.parse(stdout);
}

async function folderWith(files) {
  const folder = join(scratch, crypto.randomUUID());
  await mkdir(folder);
  await writeFiles(folder, files);
  return folder;
}

const remote = () => ({
  cwd: scratch,
  env: { COUNTERFOIL_ADMIN_URL: gateway.adminUrl, COUNTERFOIL_ADMIN_TOKEN: gateway.adminToken },
});
const getOrder = (withKey = key) => gateway.call(withKey, 'shop.getOrder', { path: { id: 'o1' } });
const failure = (code, text) => ({ code, stdout: '', stderr: expect.stringContaining(text) });

beforeAll(async () => {
  [vendor, scratch] = [await Vendor.start(), await scratchFolder()];
  gateway = await Gateway.start({ files: shopFiles(vendor.url), env: { SHOP_TOKEN } });
  ({ key } = await gateway.createKey('support'));
});

afterAll(async () => {
  await gateway?.stop();
  await vendor.stop();
  await rm(scratch, { recursive: true });
});

describe('the command line', () => {
  it('has help for every command that its help lists', async () => {
    const seen = [];
    async function visit(path) {
      const { code, stdout } = await cli([...path, '--help']);
      expect([code, stdout]).toEqual([0, expect.stringContaining(['Usage: counterfoil', ...path].join(' '))]);
      seen.push(path.join(' '));
      const listed = stdout.split('\nCommands:')[1]?.match(/(?<=^ {2})[a-z-]+/gm) ?? [];
      for (const name of listed) if (name !== 'help') await visit([...path, name]);
    }
    await visit([]);
    expect(seen).toEqual(expect.arrayContaining(['up', 'apply', 'keys create', 'receipts show']));
  }, 180_000);

  it.each([
    [['kees'], 'Did you mean keys?'],
    [['keys', 'create'], "missing required argument 'agent'"],
    [['receipts', 'list', '--json', '--limit', '1e3'], 'whole number from 1 to 1000'],
    [['receipts', 'show', '..'], 'not a name or an id'],
    [['serve', 'nobody'], 'Allowed choices are edge'],
    [['serve', 'edge'], 'REDIS_URL'],
  ])('exits with 2 and no JSON for %j', async (args, text) => {
    expect(await cli(args)).toEqual(failure(2, text));
  });
});

describe('finding the gateway', () => {
  const found = { code: 0, stdout: expect.stringContaining('SHOP_TOKEN') };
  const announcing = (running) =>
    folderWith({ '.counterfoil/running.json': JSON.stringify({ format: 1, workspace: 'acme', ...running }) });

  it('looks above the working folder, and where it is told to', async () => {
    expect(await cli(['secrets', 'list'], { cwd: join(gateway.folder, 'policies') })).toMatchObject(found);
    for (const flags of [
      ['-C', gateway.folder],
      ['--data', join(gateway.folder, '.counterfoil')],
    ])
      expect(await cli(['secrets', 'list', ...flags], { cwd: scratch })).toMatchObject(found);
    expect(await cli(['secrets', 'list'], remote())).toMatchObject(found);
  });

  it('looks just below, and does not guess between two', async () => {
    const cwd = await folderWith({ 'notes.txt': '' });
    expect(await cli(['secrets', 'list'], { cwd })).toEqual(failure(2, 'No "counterfoil up" is running'));
    await symlink(gateway.folder, join(cwd, 'one'));
    expect(await cli(['secrets', 'list'], { cwd })).toMatchObject(found);
    await symlink(gateway.folder, join(cwd, 'two'));
    expect(await cli(['secrets', 'list'], { cwd })).toEqual(failure(2, 'running for one and two'));
  });

  it('sends nothing to the port that a killed "up" once had', async () => {
    const { pid } = spawnSync('true');
    const cwd = await announcing({ pid, adminUrl: vendor.url, adminToken: 'old' });
    vendor.reset();
    expect(await cli(['keys', 'list'], { cwd })).toEqual(failure(2, 'No "counterfoil up" is running'));
    expect(vendor.seen).toEqual([]);
  });

  it('names what is wrong with an admin URL or its token', async () => {
    const at = (url, token) =>
      cli(['keys', 'list', '--admin-url', url], { env: { COUNTERFOIL_ADMIN_TOKEN: token } });
    expect(await at('localhost:8081', 'x')).toEqual(failure(2, 'must look like http://'));
    expect(await at(gateway.adminUrl, '')).toEqual(failure(2, 'Set COUNTERFOIL_ADMIN_TOKEN'));
    expect(await at(gateway.adminUrl, 'wrong')).toEqual(failure(1, 'admin token'));
    expect(await at(`http://127.0.0.1:${await freePort()}`, 'x')).toEqual(failure(2, 'ECONNREFUSED'));
    expect(await at(vendor.url, 'x')).toEqual(failure(2, "not as Counterfoil's admin API does"));
  });
});

describe('keys', () => {
  it('prints a working key alone on stdout, lists it by id, and revokes it', async () => {
    const made = await cli(['keys', 'create', 'reader']);
    expect(made.stdout).toMatch(/^cf_live_\S+\n$/);
    const fresh = made.stdout.trim();
    expect((await getOrder(fresh)).status).toBe(200);
    const { id } = (await json(['keys', 'list'])).keys.find(({ agent }) => agent === 'reader');
    expect(made.stderr).toContain(id);

    expect(await cli(['keys', 'revoke', fresh])).toEqual(failure(2, 'not its id'));
    expect((await cli(['keys', 'revoke', id])).code).toBe(0);
    await eventually(async () => expect((await getOrder(fresh)).status).toBe(401));
    const { stdout } = await cli(['keys', 'list']);
    expect(stdout).toMatch(new RegExp(`^${id} +reader +prod +\\S+Z +\\S+Z +- +-$`, 'm'));
    expect(stdout).not.toContain(fresh);
  });

  it('names the agents that there are', async () => {
    expect(await cli(['keys', 'create', 'nobody', '--json'])).toEqual(failure(1, 'support'));
  });
});

describe('secrets', () => {
  const vendorGets = (token) =>
    eventually(async () => {
      await getOrder();
      expect(vendor.seen.at(-1).headers.authorization).toBe(`Bearer ${token}`);
    });

  it('seals what is piped in, less a BOM and the last line ending', async () => {
    const set = await cli(['secrets', 'set', 'SHOP_TOKEN'], { input: '\uFEFFrotated-token-1234\r\n' });
    expect(set).toEqual({ code: 0, stdout: 'Sealed SHOP_TOKEN.\n', stderr: '' });
    await vendorGets('rotated-token-1234');
    expect(await json(['secrets', 'list'])).toEqual({
      secrets: [
        { name: 'SHOP_TOKEN', last4: '1234', keyId: expect.any(String), updatedAt: expect.any(String) },
      ],
    });
  });

  it('deletes one, and seals one from the environment', async () => {
    expect((await cli(['secrets', 'delete', 'SHOP_TOKEN'])).code).toBe(0);
    await eventually(async () => expect((await getOrder()).body.error?.code).toBe('secret_unavailable'));
    expect(await cli(['secrets', 'delete', 'SHOP_TOKEN'])).toEqual(failure(1, 'no secret of that name'));
    await cli(['secrets', 'set', 'SHOP_TOKEN', '--from-env'], { env: { SHOP_TOKEN } });
    await vendorGets(SHOP_TOKEN);
  });

  it.each([
    ['nothing', ['OTHER'], '\n', 1, 'No value was given'],
    ['too much', ['OTHER'], 'hunter2'.repeat(3000), 1, '16384 characters at most'],
    ['bytes', ['OTHER'], Buffer.from([0xff, 0xfe, 0x41, 0]), 1, 'not UTF-8'],
    ['an unset variable', ['OTHER', '--from-env'], '', 2, 'not set in the environment'],
    ['a value in the name', ['OTHER=hunter2'], '', 2, 'name alone'],
    ['a value as an argument', ['OTHER', 'hunter2'], '', 2, 'too many arguments'],
  ])('refuses %s, without repeating it', async (_, args, input, code, text) => {
    const ran = await cli(['secrets', 'set', ...args], { input });
    expect(ran).toEqual(failure(code, text));
    expect(ran.stderr).not.toContain('hunter2');
  });
});

describe('receipts and usage', () => {
  const ids = ({ receipts }) => receipts.map(({ id }) => id);
  let refunds;

  beforeAll(async () => {
    refunds = [];
    for (const amount of [1, 2, 9000])
      refunds.unshift((await gateway.call(key, 'shop.createRefund', { body: { amount } })).body.receipt.id);
  });

  it('lists newest first, filtered and in pages', async () => {
    const list = ['receipts', 'list', '--tool', 'shop.createRefund', '--agent', 'support'];
    const first = await json([...list, '--limit', '2']);
    expect(ids(first)).toEqual(refunds.slice(0, 2));
    expect(ids(await json([...list, '--before', String(first.nextBefore)]))).toEqual(refunds.slice(2));
    const { stdout } = await cli([...list, '--outcome', 'denied']);
    expect(stdout.trim().split('\n')).toEqual([
      expect.stringMatching(/^ID +RECEIVED/),
      expect.stringMatching(`^${refunds[0]} .* denied \\(policy_denied\\)`),
    ]);
    expect(await cli([...list, '--outcome', 'good'])).toEqual(failure(1, 'succeeded'));
  });

  it('shows one, with its arguments only when asked', async () => {
    const { body: stored } = await gateway.admin('GET', `/receipts/${refunds[1]}`);
    expect(await json(['receipts', 'show', refunds[1]])).toEqual(stored);
    const { stdout } = await cli(['receipts', 'show', refunds[1], '--arguments']);
    expect(stdout).toMatch(/^outcome +succeeded$/m);
    expect(stdout).toMatch(/^arguments +\{"body":\{"amount":2\}\}$/m);
    expect(await cli(['receipts', 'show', 'rcpt_nothing'])).toEqual(failure(1, 'no receipt with that id'));
  });

  it("keeps an agent's text from steering the terminal", async () => {
    const note = 'a\u009b2J\u202eb';
    const { receipt } = (await gateway.call(key, 'shop.createRefund', { body: { amount: 3, note } })).body;
    const show = ['receipts', 'show', receipt.id, '--arguments'];
    expect((await cli(show)).stdout).toContain('a\\u009b2J\\u202eb');
    expect(JSON.parse((await json(show)).arguments).body.note).toBe(note);
  });

  it('totals calls by day, agent and tool', async () => {
    await gateway.call(key, 'shop.deleteOrder', { path: { id: 'o1' } });
    await eventually(async () =>
      expect((await cli(['usage'])).stdout).toMatch(
        /^[\d-]{10} +support +\w+ +shop\.deleteOrder +1 +0 +\d+( +0){5} +0\.00$/m,
      ),
    );
    expect(await json(['usage', '--since', '2999-01-01'])).toEqual({ usage: [], dropped: 0 });
    expect(await cli(['usage', '--since', 'yesterday'])).toEqual(failure(1, 'since'));
  });
});

describe('apply', () => {
  it('finds the "up" of the folder, and changes nothing if the folder has not changed', async () => {
    expect(await cli(['apply', gateway.folder], { cwd: scratch })).toMatchObject({
      code: 0,
      stdout: 'Workspace acme is unchanged at version 1: 3 tools, 2 agents.\n',
    });
  });

  it('reports a mistake on stdout with exit code 1, and the running version stays', async () => {
    const typo = '\nforbid (principal, action == Action::"shop.createRefund", resource)\n';
    const folder = await folderWith({
      ...shopFiles(vendor.url),
      'policies/typo.cedar': `${typo}when { context.args.body.amout > 1 };`,
    });
    expect(await cli(['apply', folder])).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/^policies\/typo\.cedar:3:.*amout/),
    });
    const { code, stdout } = await cli(['apply', folder, '--json']);
    expect([code, JSON.parse(stdout)]).toMatchObject([
      1,
      { ok: false, problems: [{ file: 'policies/typo.cedar', line: 3 }] },
    ]);
    expect(await json(['apply', '.'])).toMatchObject({ ok: true, version: 1, changed: false });
  });

  it('exits with 2 and no JSON for a folder that is not there', async () => {
    expect(await cli(['apply', 'missing', '--json'])).toEqual(failure(2, 'Cannot read the workspace folder'));
  });

  it('adds a second workspace, which must then be named', async () => {
    const folder = await folderWith(shopFiles(vendor.url, { workspace: 'trial', env: 'test' }));
    expect(await cli(['apply', folder], remote())).toEqual({
      code: 0,
      stdout: 'Applied workspace trial as version 1: 3 tools, 2 agents.\n',
      stderr: expect.stringContaining('secret SHOP_TOKEN is not set'),
    });
    expect(await cli(['keys', 'create', 'support'], remote())).toEqual(failure(2, 'acme, trial'));
    expect((await json(['keys', 'create', 'support', '-w', 'trial'], remote())).key).toMatch(/^cf_test_/);
  });
});
