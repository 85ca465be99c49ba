import { join } from 'node:path';
import { eventually, Gateway, runCli, Vendor } from '#libs/testkit';
import { approvalFiles, FINANCE_RULE, hold, holding, signIn } from './support/approvals.js';
import { SHOP_TOKEN } from './support/shop.js';

let vendor, gateway, key, lead;

const apply = async (options?) =>
  expect((await gateway.admin('PUT', '', { files: approvalFiles(vendor.url, options) })).status).toBe(200);
const refusal = (status, message) => ({
  status,
  body: { error: { message: expect.stringMatching(message) } },
});

beforeAll(async () => {
  vendor = await Vendor.start();
  gateway = await Gateway.start({ files: approvalFiles(vendor.url), env: { SHOP_TOKEN } });
  ({ key } = await gateway.createKey('support'));
  lead = await signIn(gateway, 'finance-lead');
});
afterAll(async () => {
  await gateway?.stop();
  await vendor.stop();
});

describe('a personal token', () => {
  it('is listed without its secret, and stops when revoked; the ledger has both changes', async () => {
    const deputy = await signIn(gateway, 'finance-deputy');
    expect((await deputy.send('GET', '/approvals')).status).toBe(200);
    expect((await gateway.admin('DELETE', `/people/counsel/tokens/${deputy.id}`)).status).toBe(404);
    for (let times = 0; times < 2; times++)
      expect((await gateway.admin('DELETE', `/people/finance-deputy/tokens/${deputy.id}`)).status).toBe(204);
    expect((await deputy.send('GET', '/approvals')).status).toBe(401);
    expect((await gateway.admin('GET', '/people/finance-deputy/tokens')).body.tokens).toEqual([
      { id: deputy.id, createdAt: expect.any(String), revokedAt: expect.any(String) },
    ]);
    await eventually(async () => {
      const changes = (await gateway.entries()).filter(({ change }) => change?.tokenId === deputy.id);
      expect(changes.map(({ change }) => change.action)).toEqual(['token_created', 'token_revoked']);
    });
    expect(JSON.stringify(await gateway.entries()) + gateway.logs).not.toContain(deputy.token);
  });

  it('is made only for one of the people', async () => {
    expect(await gateway.admin('POST', '/people/support/tokens')).toMatchObject(
      refusal(404, /It has: finance-lead/),
    );
  });

  it.each([
    ['PUT', ''],
    ['POST', '/keys'],
    ['POST', '/people/counsel/tokens'],
    ['GET', '/secrets'],
    ['GET', '/receipts'],
    ['GET', '/ledger/export'],
  ])('has no power to %s %s', async (method, path) => {
    expect(await lead.send(method, path)).toMatchObject(refusal(403, /only for approvals/));
  });

  it("is no agent's key, and is no good in another workspace with the same people", async () => {
    expect((await gateway.edge(lead.token, 'GET', '/v1/tools')).status).toBe(401);
    const files = approvalFiles(vendor.url, { workspace: 'other' });
    expect((await gateway.admin('PUT', '/../other', { files })).status).toBe(200);
    expect((await lead.send('GET', '/../other/approvals')).status).toBe(401);
    const outsider = holding(
      gateway,
      (await gateway.admin('POST', '/../other/people/finance-lead/tokens')).body.token,
    );
    const { id } = await hold(gateway, key);
    expect((await outsider.approve(id)).status).toBe(401);
    expect((await outsider.send('POST', `/../other/approvals/${id}/approve`)).status).toBe(404);
  });

  it('is void once its person leaves, even if the name comes back', async () => {
    const counsel = await signIn(gateway, 'counsel');
    await apply({ people: { counsel: undefined } });
    expect((await counsel.send('GET', '/approvals')).status).toBe(401);
    await apply();
    expect((await counsel.send('GET', '/approvals')).status).toBe(401);
    expect((await lead.send('GET', '/approvals')).status).toBe(200);
  });
});

describe('deciding', () => {
  it('is not for the admin, the agent, or a person of another group', async () => {
    const held = await hold(gateway, key);
    const counsel = await signIn(gateway, 'counsel');
    for (const verb of ['approve', 'reject']) {
      expect(await holding(gateway, gateway.adminToken)[verb](held.id)).toMatchObject(
        refusal(403, /personal token/),
      );
      expect((await holding(gateway, key)[verb](held.id)).status).toBe(401);
      expect(await counsel[verb](held.id)).toMatchObject(refusal(403, /is for finance to decide/));
    }
    expect((await held.again()).error.approvalId).toBe(held.id);
  });

  it('follows groups and owners as they now stand, and remembers who owned the agent', async () => {
    const [owner, deputy, counsel] = await Promise.all(
      ['support-lead', 'finance-deputy', 'counsel'].map((name) => signIn(gateway, name)),
    );
    const { key: owned } = await gateway.createKey('owned');
    const [held, withdrawn] = [await hold(gateway, owned), await hold(gateway, owned)];
    expect(await owner.approve(held.id)).toMatchObject(refusal(403, /owner of agent owned/));
    expect((await owner.reject(withdrawn.id)).status).toBe(200);
    await apply({
      owner: 'finance-lead',
      people: { 'finance-deputy': {}, counsel: { groups: ['finance'] } },
    });
    for (const who of [owner, lead]) expect(await who.approve(held.id)).toMatchObject(refusal(403, /owner/));
    expect(await deputy.approve(held.id)).toMatchObject(refusal(403, /in no such group/));
    expect((await deputy.send('GET', '/approvals')).body.approvals).toEqual([]);
    expect((await counsel.approve(held.id)).status).toBe(200);
    await apply();
  });

  it('refuses bad input by name, and takes an empty body', async () => {
    const { id } = await hold(gateway, key);
    expect(await lead.approve(id, '{')).toMatchObject(refusal(400, /not JSON/));
    expect(await lead.approve(id, { reson: 'x' })).toMatchObject(refusal(400, /reson/));
    expect(await lead.approve(id, { reason: 'x'.repeat(1001) })).toMatchObject(refusal(400, /reason.*1000/));
    expect(await lead.approve(id, { reason: 'x'.repeat(20_000) })).toMatchObject(refusal(413, /16 KiB/));
    expect(await lead.send('GET', '/approvals?state=open')).toMatchObject(refusal(400, /state/));
    for (const unknown of ['apr_1', `apr_${'0'.repeat(32)}`])
      expect((await lead.approve(unknown)).status).toBe(404);
    expect((await lead.approve(id, '')).status).toBe(200);
    expect(await lead.approve(id)).toMatchObject(refusal(409, /already approved by finance-lead/));
  });
});

describe('the command line', () => {
  const cli = (args, env = {}) => runCli(args, { cwd: gateway.folder, env });

  it('lets an approver with only a URL and a token read and reject, safely for a terminal', async () => {
    const made = await cli(['people', 'token', 'finance-deputy', '--json']);
    const { id: tokenId, token } = JSON.parse(made.stdout);
    const remote = {
      COUNTERFOIL_ADMIN_URL: gateway.adminUrl,
      COUNTERFOIL_WORKSPACE: 'acme',
      COUNTERFOIL_PERSONAL_TOKEN: token,
    };
    const held = await hold(gateway, key, { body: { amount: 9000, note: '\u001b[2J\u202e' } });
    expect((await cli(['approvals', 'list'], remote)).stdout).toMatch(
      new RegExp(`${held.id} .* support +shop.createRefund +pending +finance`),
    );
    const { stdout } = await cli(['approvals', 'show', held.id], remote);
    expect(stdout).toContain(String.raw`{"body":{"amount":9000,"note":"\u001b[2J\u202e"}}`);
    expect(stdout).toContain(FINANCE_RULE);

    expect(await cli(['approvals', 'reject', held.id])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('COUNTERFOIL_PERSONAL_TOKEN'),
    });
    expect((await cli(['approvals', 'reject', held.id, '--reason', 'No receipt'], remote)).code).toBe(0);
    expect((await held.again()).error.message).toContain('No receipt');

    expect((await cli(['people', 'list'])).stdout).toContain(tokenId);
    expect((await cli(['people', 'revoke', 'finance-deputy', tokenId])).code).toBe(0);
    expect((await cli(['approvals', 'list'], remote)).code).toBe(1);
  });

  it("shows an auditor who approved a call, in that call's bundle and in a period's", async () => {
    const [held, undecided] = [await hold(gateway, key), await hold(gateway, key)];
    await Promise.all([held.again(), undecided.again()]);
    await lead.approve(held.id, { reason: 'Seen the photos' });
    const { receipt } = await held.again();
    const { vkey } = (await gateway.admin('GET', '/ledger/key')).body;
    for (const [name, scope] of Object.entries({ one: ['--receipt', receipt.id], all: [] })) {
      const file = join(gateway.folder, `${name}.jsonl`);
      expect((await cli(['receipts', 'bundle', ...scope, '-o', file])).code).toBe(0);
      const { code, stdout } = await cli(['receipts', 'verify', file, '--key', vkey]);
      expect(code).toBe(0);
      expect(stdout.split(new RegExp(`^${receipt.id}$`, 'm'))[1]).toMatch(
        /approved by +finance-lead \(finance\) at \S+: Seen the photos\n +outcome +succeeded/,
      );
    }
  });
});
