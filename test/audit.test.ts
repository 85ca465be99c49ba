import { readdir, readFile, stat, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { checkpointOf, leafHash, provesConsistency, provesInclusion } from '#libs/ledger';
import { eventually, Gateway, runCli, scratchFolder, Vendor } from '#libs/testkit';
import { keyOf } from './support/ledger.js';
import { SHOP_TOKEN, shopFiles } from './support/shop.js';

const hashesOf = (proof) => proof.map((hash) => Buffer.from(hash, 'base64'));
let vendor, witness, gateway, env, scratch, key, vkey, refund, early;

const cli = (...args) => runCli(['receipts', ...args, '--dir', gateway.folder], { cwd: scratch });
const verify = (...args) => runCli(['receipts', 'verify', ...args], { cwd: scratch });
const get = async (path) => (await gateway.admin('GET', path)).body;
const makeRefund = (headers) =>
  gateway.call(key, 'shop.createRefund', { body: { amount: 1200, note: 'for a broken vase' } }, headers);

beforeAll(async () => {
  [vendor, witness, scratch] = await Promise.all([Vendor.start(), Vendor.start(), scratchFolder()]);
  vendor.respond = (_request, response) => {
    response.writeHead(200, {
      'content-type': 'application/json',
      'x-request-id': `=1+${vendor.seen.length}`,
    });
    response.end(JSON.stringify({ id: `re_${vendor.seen.length}` }));
  };
  env = {
    SHOP_TOKEN,
    COUNTERFOIL_SIGNING_KEY: keyOf(1),
    COUNTERFOIL_WITNESS: `${witness.url}/checkpoints`,
    COUNTERFOIL_WITNESS_TOKEN: 'witness-token',
    COUNTERFOIL_WITNESS_EVERY_MS: '100',
  };
  gateway = await Gateway.start({ files: shopFiles(vendor.url), env });
  ({ key } = await gateway.createKey('support'));
  refund = (await makeRefund({ 'idempotency-key': 'vase' })).body.receipt.id;
  early = (await cli('checkpoint')).stdout;
  await writeFile(join(scratch, 'early'), `\uFEFF${early.replaceAll('\n', '\r\n')}`);
  await gateway.call(key, 'shop.createRefund', { body: { amount: 9000 } });
  vkey = (await cli('key')).stdout.trim();
}, 120_000);
afterAll(() => Promise.all([gateway?.stop(), vendor.stop(), witness.stop()]));

test('changes of the workspace, keys and secrets are entries, with no secret in them', async () => {
  const made = await gateway.createKey('reader');
  await gateway.admin('DELETE', `/keys/${made.id}`);
  await gateway.admin('PUT', '/secrets/SPARE', { value: 'CANARY-spare' });
  await gateway.admin('DELETE', '/secrets/SPARE');
  await eventually(async () => {
    const changes = (await gateway.entries()).filter(({ kind }) => kind === 'change');
    expect(changes[0]).toMatchObject({
      by: 'admin',
      change: { action: 'workspace_applied', snapshotVersion: 1 },
    });
    expect(changes.slice(-4).map(({ change }) => change)).toEqual([
      { action: 'key_created', keyId: made.id, agent: 'reader' },
      { action: 'key_revoked', keyId: made.id, agent: 'reader' },
      { action: 'secret_set', name: 'SPARE' },
      { action: 'secret_deleted', name: 'SPARE' },
    ]);
  });
  expect((await gateway.admin('GET', '/ledger/bundle')).text).not.toMatch(/CANARY|cf_live_/);
});

test('an export verifies from a file or a pipe, and an edit gives exit code 1', async () => {
  const { stdout: text } = await cli('export');
  const piped = await runCli(['receipts', 'verify', '-', '--key', vkey, '--since', 'early'], {
    input: text,
    cwd: scratch,
  });
  expect(piped).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^Verified: all \d+ .*extends 1 earlier/s),
  });
  await writeFile(join(scratch, 'edited'), text.replace('denied', 'failed'));
  const line = text.split('\n').findIndex((each) => each.includes('denied')) + 1;
  const edited = await verify('edited', '--key', vkey, '--json');
  expect(edited.code).toBe(1);
  expect(JSON.parse(edited.stdout)).toEqual({
    verified: false,
    line,
    fault: expect.stringContaining('was edited'),
  });
});

test('a file, key or checkpoint that cannot be used gives exit code 2, and no verdict', async () => {
  const runs = await Promise.all([
    verify('missing', '--key', vkey, '--json'),
    verify('early', '--key', keyOf(1)),
    verify('early', '--key', vkey, '--since', join(gateway.folder, 'workspace.yaml')),
  ]);
  const failure = (cause) => ({ code: 2, stdout: '', stderr: expect.stringMatching(cause) });
  expect(runs).toEqual([
    failure(/no such file/),
    failure(/not a verifier key/),
    failure(/is not a checkpoint/),
  ]);
});

test('proofs are served for an entry and between checkpoints', async () => {
  const [position] = (await get(`/receipts/${refund}`)).positions;
  const { leaf, proof, checkpoint } = await get(`/ledger/inclusion?position=${position}`);
  expect(JSON.parse(leaf).receiptId).toBe(refund);
  expect(provesInclusion(hashesOf(proof), leafHash(leaf), position, checkpointOf(checkpoint))).toBe(true);
  const then = checkpointOf(early);
  const older = await get(`/ledger/inclusion?position=${position}&size=${then.size}`);
  expect(provesInclusion(hashesOf(older.proof), leafHash(leaf), position, then)).toBe(true);
  const since = await get(`/ledger/consistency?from=${then.size}`);
  expect(provesConsistency(hashesOf(since.proof), then, checkpointOf(since.checkpoint))).toBe(true);
});

test.each([
  ['/ledger/inclusion?position=999', 404, /no position 999/],
  ['/ledger/inclusion?position=-1', 400, /position: must be a whole number/],
  ['/ledger/consistency?from=999', 404, /not 999/],
  ['/ledger/consistency?from=3&to=2', 400, /must not be over/],
  ['/ledger/bundle?from=yesterday', 400, /from: must be a date/],
  ['/ledger/bundle?from=2027-02-30', 400, /from: must be a date/],
  ['/ledger/bundle?from=2027-02-01&to=2027-01-01', 400, /must be before/],
  ['/ledger/bundle?receiptId=rcpt_1', 404, /no receipt/],
  ['/receipts.csv?verification=true', 400, /verification/],
])('GET %s is refused with %i', async (path, status, cause) => {
  expect(await gateway.admin('GET', path)).toMatchObject({
    status,
    body: { error: { message: expect.stringMatching(cause) } },
  });
});

test("receipts are found by the vendor's id and by day, and written as inert CSV", async () => {
  const day = (await get(`/receipts/${refund}`)).receivedAt.slice(0, 10);
  const listed = await cli(
    'list',
    '--vendor-id',
    're_1',
    '--from',
    day,
    '--to',
    day,
    '--verification',
    'unverified',
    '--json',
  );
  expect(JSON.parse(listed.stdout).receipts).toMatchObject([{ id: refund }]);
  expect(await get('/receipts?to=2020-01-01T00:00%2B01:00')).toEqual({ receipts: [] });
  const { stdout } = await cli('csv', '--outcome', 'succeeded', '--to', '9999-12-31');
  const [names, cells, end] = stdout.split('\r\n').map((row) => row.split(','));
  expect(Object.fromEntries(names.map((name, at) => [name, cells[at]]))).toMatchObject({
    id: refund,
    vendorRequestId: "'=1+1",
  });
  expect(end).toEqual(['']);
});

test('a bundle shows the arguments and the policy, until the arguments are erased', async () => {
  const read = async () => {
    expect(await cli('bundle', '--from', '2020-01-01', '--since', 'early', '-o', 'bundle')).toMatchObject({
      code: 0,
    });
    const { code, stdout } = await verify('bundle', '--key', vkey, '--since', 'early');
    expect({ code, stdout }).toEqual({
      code: 0,
      stdout: expect.stringContaining('context.args.body.amount > 5000'),
    });
    return stdout;
  };
  expect(await read()).toContain('for a broken vase');
  expect((await stat(join(scratch, 'bundle'))).mode & 0o777).toBe(0o600);

  expect(await cli('erase', refund, '--reason', 'request 17')).toMatchObject({ code: 0 });
  expect(await read()).toMatch(
    /arguments +erased, as entry \d+ records.*erasure +by="admin" +reason="request 17"/s,
  );
  expect(await readFile(join(scratch, 'bundle'), 'utf8')).not.toContain('vase');
  expect((await gateway.admin('GET', `/receipts/${refund}/arguments`)).status).toBe(404);
  const replay = await makeRefund({ 'idempotency-key': 'vase' });
  expect(replay.body).toMatchObject({
    receipt: { id: refund },
    error: { message: expect.stringMatching(/no longer kept/) },
  });
  expect(vendor.seen).toHaveLength(1);
});

test('a download goes through a link, and does not replace it', async () => {
  await symlink('linked', join(scratch, 'link'));
  await cli('export', '-o', 'link');
  expect(await readFile(join(scratch, 'linked'), 'utf8')).toMatch(/^\{"leaf":/);
});

test('a download that is refused leaves no file', async () => {
  expect(await cli('bundle', '--from', 'soon', '-o', 'refused')).toMatchObject({ code: 1 });
  expect((await readdir(scratch)).filter((name) => name.startsWith('refused'))).toEqual([]);
});

test('a witness at a URL gets each new checkpoint, again if it failed, and calls go on meanwhile', async () => {
  witness.respond = (_request, response) => response.writeHead(503).end();
  expect((await makeRefund()).status).toBe(200);
  const { checkpoint } = await get('/ledger/checkpoint');
  await eventually(() =>
    expect(witness.seen.filter(({ body }) => body === checkpoint).length).toBeGreaterThan(1),
  );
  expect(witness.seen.at(-1)).toMatchObject({
    method: 'POST',
    url: '/checkpoints',
    headers: { authorization: 'Bearer witness-token', 'counterfoil-workspace': 'acme' },
  });
  await eventually(() => expect(gateway.logs).toContain('the witness answered 503'));
  expect(gateway.logs).not.toContain('witness-token');
});

test("after a rotation, the first key and a witness's folder still verify the ledger", async () => {
  expect(await cli('rotate-key')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('COUNTERFOIL_SIGNING_KEY'),
  });
  Object.assign(env, {
    COUNTERFOIL_SIGNING_KEY: `${keyOf(1)},${keyOf(2)}`,
    COUNTERFOIL_WITNESS: join(scratch, 'witness'),
  });
  await gateway.restart();
  const witnessed = async () => {
    const { size } = await get('/ledger/checkpoint');
    expect(await readdir(join(scratch, 'witness/acme'))).toContainEqual(expect.stringMatching(`^0+${size}-`));
  };
  await eventually(witnessed);
  const next = (await cli('rotate-key')).stdout.trim();
  expect(await get('/ledger/key')).toEqual({ vkey: next, retired: [vkey] });
  expect((await makeRefund()).status).toBe(200);
  await eventually(witnessed);
  await cli('export', '-o', 'rotated');
  await gateway.halt();
  expect(await verify('rotated', '--key', vkey, '--since', 'early', '--since', 'witness/acme')).toMatchObject(
    {
      code: 0,
      stdout: expect.stringContaining(`${next}, after 1 rotation`),
    },
  );
}, 120_000);
