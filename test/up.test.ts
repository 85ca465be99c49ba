import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import {
  eventually,
  freePort,
  Gateway,
  runCli,
  scratchFolder,
  testLink,
  Vendor,
  writeFiles,
} from '#libs/testkit';
import { Tab } from './support/console-session.js';
import { launchCli, pastedServer } from './support/running.js';
import { SHOP_TOKEN, shopFiles } from './support/shop.js';

const ANY_PORTS = ['--port', '0', '--admin-port', '0'];
const ORDER = { path: { id: 'o1' } };

let vendor, scratch, gateway, key;

beforeAll(async () => void ([vendor, scratch] = [await Vendor.start(), await scratchFolder()]));
beforeEach(() => vendor.reset());
afterAll(async () => {
  await vendor.stop();
  await rm(scratch, { recursive: true });
});

function useGateway({ env = {}, split = false } = {}) {
  beforeAll(async () => {
    gateway = await Gateway.start({ files: shopFiles(vendor.url), env: { SHOP_TOKEN, ...env }, split });
    ({ key } = await gateway.createKey('support'));
  });
  afterAll(() => gateway?.stop());
}

const refund = (amount, headers?) => gateway.call(key, 'shop.createRefund', { body: { amount } }, headers);
const answers = (status, amount = 1) =>
  eventually(async () => expect((await refund(amount)).status).toBe(status));
const dataFile = (...path) => join(gateway.folder, '.counterfoil', ...path);

async function workspaceFolder(name, more = {}) {
  await writeFiles(join(scratch, name), { ...shopFiles(vendor.url), ...more });
  return join(scratch, name);
}

/** A process that has ended may stay in the process table, so ask whether it still listens. */
const refusesConnections = (url) =>
  expect(fetch(`${url}/healthz`)).rejects.toMatchObject({ cause: { code: 'ECONNREFUSED' } });

describe('as the folder changes', () => {
  useGateway();

  /** Saves files, and gives what `up` says of it. */
  async function save(files) {
    const from = gateway.logs.length;
    await writeFiles(gateway.folder, files);
    return eventually(() => {
      const said = gateway.logs.slice(from).replace(/^\{.*\n/gm, '');
      expect(said).toMatch(/Applied workspace|is unchanged|version stays/);
      return said;
    });
  }

  it('applies a new policy file, and its removal', async () => {
    const policy = 'forbid (principal, action == Action::"shop.createRefund", resource);';
    expect(await save({ 'policies/freeze.cedar': policy })).toContain('as version 2');
    await answers(403);
    await rm(join(gateway.folder, 'policies/freeze.cedar'));
    await answers(200);
  });

  it('applies a change to a spec', async () => {
    const spec = shopFiles(vendor.url)['shop.json'].replace('getOrder"', 'getOrder","summary":"Changed."');
    await save({ 'shop.json': spec });
    await eventually(async () =>
      expect((await gateway.edge(key, 'GET', '/v1/tools')).text).toContain('Changed.'),
    );
  });

  it.each([
    [
      'policies/shop.cedar',
      'permit (principal, action, resource);\npermit (oops',
      /policies\/shop\.cedar:2:/,
    ],
    ['workspace.yaml', 'version: 1\nworkspace: acme\nenv: prod\nagnets: {}\n', /workspace\.yaml:4:.*agnets/],
    ['shop.json', '{"openapi": "3.1.0",\n"paths": ]', /shop\.json:2:/],
  ])('names a mistake in %s, and keeps the running snapshot', async (file, mistake, place) => {
    const good = await readFile(join(gateway.folder, file), 'utf8');
    const said = await save({ [file]: mistake });
    expect(said).toMatch(place);
    expect(said).toContain('The running version stays.');
    expect([(await refund(5000)).status, (await refund(5001)).status]).toEqual([200, 403]);
    expect(await save({ [file]: good })).toContain('is unchanged');
  });

  it('does not undo "secrets set" when a file is saved', async () => {
    await gateway.admin('PUT', '/secrets/SHOP_TOKEN', { value: 'rotated-token-1234' });
    await save(shopFiles(vendor.url, { agents: 'extra: { tools: [shop.getOrder] }' }));
    expect((await gateway.admin('GET', '/secrets')).body.secrets).toMatchObject([{ last4: '1234' }]);
  });
});

describe('with a private Redis', () => {
  useGateway({ env: { REDIS_URL: undefined } });

  async function onRedis(work) {
    const link = await testLink({ url: dataFile('redis/redis.sock') });
    return link.run(work).finally(() => link.close());
  }

  it('makes it durable, and reachable by this user alone', async () => {
    const expected = {
      appendonly: 'yes',
      appendfsync: 'always',
      'maxmemory-policy': 'noeviction',
      port: '0',
    };
    for (const [name, value] of Object.entries(expected))
      expect(Object.values(await onRedis((redis) => redis.config('GET', name))).at(-1)).toBe(value);
    const open = [];
    for (const path of ['.', ...(await readdir(dataFile(), { recursive: true }))])
      if ((await stat(dataFile(path))).mode & 0o077) open.push(path);
    expect(open).toEqual([]);
  });

  it('starts it again if it dies', async () => {
    const info = await onRedis((redis) => redis.info('server'));
    process.kill(Number(/process_id:(\d+)/.exec(info)[1]), 'SIGKILL');
    await eventually(() => expect(gateway.logs).toMatch(/-server is running again/));
    await answers(200);
  });

  it('keeps a second "up" out of the data folder', async () => {
    expect(await runCli(['up', gateway.folder, ...ANY_PORTS])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('Another "counterfoil up" is using'),
    });
    await answers(200);
  });

  it.each(['SIGTERM', 'SIGKILL'])('keeps keys, receipts and idempotency keys after %s', async (signal) => {
    const once = { 'idempotency-key': signal };
    const first = await refund(7, once);
    const ledgerKey = (await gateway.admin('GET', '/ledger/key')).body;
    gateway.child.kill(signal);
    await gateway.restart();
    expect((await refund(7, once)).body).toEqual(first.body);
    expect(vendor.seen).toHaveLength(1);
    expect((await gateway.admin('GET', `/receipts/${first.body.receipt.id}`)).body.replays).toBe(1);
    expect((await gateway.admin('GET', '/ledger/key')).body).toEqual(ledgerKey);
  });

  it('finishes a call in flight, then stops, and Redis with it', async () => {
    const arrived = new Promise((resolve) => (vendor.respond = (...both) => resolve(both)));
    const calling = refund(8);
    const held = await arrived;
    gateway.logs = '';
    const halting = gateway.halt();
    await eventually(() => expect(gateway.logs).toContain('Stopping.'));
    Vendor.echo(...held);
    expect((await calling).body.receipt.outcome).toBe('succeeded');
    await halting;
    expect(gateway.child.exitCode).toBe(0);
    expect(['running.json', 'redis/redis.sock'].filter((path) => existsSync(dataFile(path)))).toEqual([]);
  });

  it('will not make new keys for an old database', async () => {
    await rm(dataFile('keys.json'));
    await expect(gateway.restart()).rejects.toThrow('keys.json is missing');
  });
});

describe('with --split', () => {
  useGateway({ split: true });

  it('runs a process for each service', () => {
    expect(Object.keys(gateway.pids).sort().join()).toBe('control,dispatch,edge,meter,policy,receipts');
    expect(new Set([gateway.child.pid, ...Object.values(gateway.pids)]).size).toBe(7);
  });

  it.each(['edge', 'dispatch', 'control'])('restarts %s, at the same address', async (name) => {
    process.kill(gateway.pids[name], 'SIGKILL');
    await eventually(() => expect(gateway.logs).toContain(`${name} is running again`));
    ({ key } = await eventually(() => gateway.createKey('support')));
    await answers(200);
  });

  it('frees its ports even when it is killed itself', async () => {
    gateway.child.kill('SIGKILL');
    for (const url of [gateway.url, gateway.adminUrl]) await eventually(() => refusesConnections(url));
  });
});

test('prints a key that works, and the same one next time; the secret need be given only once', async () => {
  // Too long for a socket's path, and awkward in a URL.
  const data = join(scratch, `my data #1 ${'x'.repeat(100)}`);
  const args = ['up', await workspaceFolder('welcome'), '--data', data, ...ANY_PORTS];
  const pasted = [];
  for (const env of [{ SHOP_TOKEN }, {}]) {
    const up = launchCli(args, env);
    try {
      const { url, headers } = await pastedServer(up);
      const response = await fetch(new URL('/v1/tools/shop.getOrder', url), {
        method: 'POST',
        headers: { ...headers, 'content-type': 'application/json' },
        body: JSON.stringify({ arguments: ORDER }),
      });
      expect((await response.json()).receipt.outcome).toBe('succeeded');
      pasted.push(headers);
      const [link, origin] = await up.printed(/(http:\S+)\/console\/sign-in#\S+/);
      expect((await new Tab(origin).openLink(link)).body.roles).toEqual(['admin']);
    } finally {
      expect(await up.interrupt()).toBe(0);
    }
    expect(up.stdout + up.stderr).not.toContain(SHOP_TOKEN);
  }
  expect(pasted[1]).toEqual(pasted[0]);
  expect(vendor.seen.map(({ headers }) => headers.authorization)).toEqual(
    Array(2).fill(`Bearer ${SHOP_TOKEN}`),
  );
});

describe('what keeps it from starting', () => {
  let folder;
  beforeAll(async () => void (folder = await workspaceFolder('faults')));

  async function complaint(args, env = {}) {
    const { code, stdout, stderr } = await runCli(['up', ...ANY_PORTS, '--json', ...args], { env });
    expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
    expect(stderr).toMatch(/^counterfoil: .*\n$/);
    return stderr;
  }

  it('a folder that is not there, which it does not make', async () => {
    expect(await complaint([join(scratch, 'absent')])).toContain('Cannot read the workspace folder');
    expect(existsSync(join(scratch, 'absent'))).toBe(false);
  });

  it('a port in use', async () => {
    const { port } = new URL(vendor.url);
    expect(await complaint([folder, '--admin-port', port])).toContain(`Port ${port} is in use`);
  });

  it('no Redis, or an old one', async () => {
    const PATH = join(scratch, 'bin');
    await mkdir(PATH);
    expect(await complaint([folder], { PATH })).toContain('neither redis-server nor valkey-server');
    await writeFile(join(PATH, 'redis-server'), '#!/bin/sh\necho Redis server v=6.0.16\n', { mode: 0o755 });
    expect(await complaint([folder], { PATH })).toContain('redis-server is version 6.0.16');
  });

  it.each([
    ['REDIS_URL', 'redis'],
    ['DATABASE_URL', 'postgres'],
  ])('a %s that does not answer, whose password it keeps to itself', async (name, scheme) => {
    const said = await complaint([folder], {
      [name]: `${scheme}://me:hunter2@127.0.0.1:${await freePort()}`,
    });
    expect(said).toMatch(new RegExp(`${name}.*ECONNREFUSED`));
    expect(said).not.toContain('hunter2');
  });

  it('a mistake in the folder, with exit code 1', async () => {
    const broken = await workspaceFolder('broken', { 'policies/typo.cedar': '\npermit (oops' });
    expect(await runCli(['up', broken, ...ANY_PORTS, '--json'])).toEqual({
      code: 1,
      stdout: '',
      stderr: expect.stringMatching(/^policies\/typo\.cedar:2:/m),
    });
  });
});
