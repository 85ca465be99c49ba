import { readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { eventually, runCli, scratchFolder } from '#libs/testkit';
import { Stage } from '../cli/src/demo/stage.js';
import { Tab } from './support/console-session.js';
import { launchCli, pastedServer } from './support/running.js';

let scratch;

beforeAll(async () => void (scratch = await scratchFolder()));
afterAll(() => rm(scratch, { recursive: true }));

test('with --exit it plays every scene, touches no real database and leaves nothing behind', async () => {
  const env = { TMPDIR: scratch, DATABASE_URL: `sqlite:${join(scratch, 'real.db')}` };
  const { code, stdout, stderr } = await runCli(['demo', '--exit'], { env, cwd: scratch });
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  const receiptOf = (scene) =>
    new RegExp(`\\. ${scene}:.*?\\n +receipt +(\\w+) (\\w+)`, 's').exec(stdout).slice(1);
  expect(receiptOf('Allowed')).toEqual([expect.stringMatching(/^rcpt_/), 'succeeded']);
  expect(receiptOf('Denied')).toEqual([expect.stringMatching(/^rcpt_/), 'denied']);
  expect(stdout).toMatch(
    /\. Approved:.*? held,.*?approve +finance-lead.*? succeeded,.*\. Limited:.*?limit_exceeded/s,
  );
  expect(receiptOf('Replayed')).toEqual(receiptOf('Allowed'));
  expect(stdout).toMatch(/\. Budget:.*cost exactly \$0\.000342.*budget_exceeded: /s);
  expect(stdout).toMatch(/\. Verified:.*?succeeded, verified.*\. Contradicted:.*?succeeded, contradicted/s);
  expect(stdout).toMatch(/\. Signed:.*?succeeded, pending.*?succeeded, verified, vendor_signed/s);
  expect(stdout).toMatch(/\. Proof:.*Verified: .*NOT VERIFIED: line \d+: entry \d+ was edited/s);
  expect(stdout).toMatch(/Every check passed\.\n$/);
  expect(await readdir(scratch)).toEqual([]);
});

test('a check that does not hold ends the demo with exit code 1', () => {
  expect(() => new Stage().check('the shop got no request', 2, 1)).toThrow(
    expect.objectContaining({ exitCode: 1, message: expect.stringMatching(/Expected 1\nFound +2/) }),
  );
});

test('the bundled policies pass their own tests', async () => {
  expect(await runCli(['policy', 'test', 'fixtures/shop'])).toMatchObject({ code: 0 });
});

describe('left running', () => {
  const client = new Client({ name: 'visitor', version: '1' }, { versionNegotiation: { mode: 'auto' } });
  const call = (name, args = {}) => client.callTool({ name: `shop__${name}`, arguments: args });
  const refund = (amount) => call('createRefund', { body: { order_id: 'ord_1001', amount } });
  let demo, folder;

  beforeAll(async () => {
    demo = launchCli(['demo', '--port', '0', '--admin-port', '0'], { TMPDIR: scratch });
    const { url, headers } = await pastedServer(demo);
    [, folder] = await demo.printed(/receipts list --dir (\S+)\n/);
    await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
  });

  afterAll(async () => {
    await client.close();
    await demo.interrupt();
  });

  it("serves every tool of the shop to the user's own client, from the printed lines", async () => {
    const { tools } = await client.listTools();
    expect(tools.map(({ name }) => name)).toEqual(
      expect.arrayContaining(['shop__listOrders', 'shop__getOrder', 'shop__createRefund', 'shop__getRefund']),
    );
    const made = await refund(300);
    const { id } = made.structuredContent;
    expect((await call('getRefund', { path: { id } })).structuredContent).toEqual(made.structuredContent);
    const order = (await call('getOrder', { path: { id: 'ord_1001' } })).structuredContent;
    expect(order).toMatchObject({ total: 4800, refunded: 1500 });
    expect((await call('listOrders')).structuredContent.orders).toContainEqual(order);
    expect(await refund(3301)).toMatchObject({
      isError: true,
      _meta: { 'counterfoil/receipt': { outcome: 'failed' } },
    });
    const { stdout } = await runCli(['receipts', 'list', '--dir', folder]);
    expect(stdout).toContain(made._meta['counterfoil/receipt'].id);
  });

  it('prints a link to the console, as an admin who can also approve', async () => {
    const [link, origin] = await demo.printed(/(http:\S+)\/console\/sign-in#\S+/);
    expect((await new Tab(origin).openLink(link)).body.roles).toEqual(['admin', 'approver']);
  });

  it('applies a change to its copy of the policy', async () => {
    const file = join(folder, 'policies/shop.cedar');
    await writeFile(file, (await readFile(file, 'utf8')).replace('> 50000', '> 0'));
    await eventually(async () =>
      expect((await refund(1))._meta['counterfoil/error']?.code).toBe('policy_denied'),
    );
  });

  it('deletes its folder after Ctrl-C', async () => {
    expect(await demo.interrupt()).toBe(0);
    expect(await readdir(scratch)).toEqual([]);
  });
});
