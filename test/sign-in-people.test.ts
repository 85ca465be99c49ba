import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { eventually, Gateway, Issuer, runCli, scratchFolder, Vendor, writeFiles } from '#libs/testkit';
import { hold, holding, signIn } from './support/approvals.js';
import { ORDER } from './support/fleet.js';
import { SHOP_TOKEN, shopFiles } from './support/shop.js';
import { accounts, adminResourceOf, agentNameOf, applyTo, loginAs, signInFiles } from './support/sign-in.js';

let issuer, vendor, gateway, scratch;

const files = (options = {}) =>
  signInFiles({ gateway, issuer, vendor, ...options }, (file) => {
    file.people = {
      'ben-at-desk': { subject: 'ben', groups: ['finance'] },
      unlinked: { groups: ['finance'] },
    };
    file.agents.shared = { groups: ['support'], tools: ['shop.*'], subjects: ['dee'] };
    file.agents.owned = { groups: ['support'], tools: ['shop.*'], owner: 'unlinked' };
  });
const as = async (account) =>
  holding(gateway, await issuer.signIn(account, adminResourceOf(gateway), 'admin'));
const changes = async () => (await gateway.entries()).filter(({ kind }) => kind === 'change');

beforeAll(async () => {
  [issuer, vendor, scratch] = await Promise.all([
    Issuer.start({ accounts: accounts() }),
    Vendor.start(),
    scratchFolder(),
  ]);
  gateway = await Gateway.start({ files: shopFiles(vendor.url), env: { SHOP_TOKEN } });
  await applyTo(gateway, files());
});
afterAll(() =>
  Promise.all([gateway?.stop(), issuer.stop(), vendor.stop(), rm(scratch, { recursive: true })]),
);

describe('the admin API', () => {
  it('gives each role its routes and no others', async () => {
    const nothing = `apr_${'0'.repeat(32)}`;
    const routes = [
      ['GET', '/me', 'root audit cy guest'],
      ['GET', '/approvals', 'root audit cy'],
      ['POST', `/approvals/${nothing}/approve`, 'cy'],
      ...[
        '/receipts',
        '/receipts.csv',
        '/ledger/export',
        '/usage',
        '/spend',
        '/gateway',
        '/connections',
        '/connections/shop',
        '/drift',
        '/tools',
        '/tools/shop.createRefund',
        '/agents',
        '/agents/support',
        '/cases',
        '/budget',
        '/agents/support/budget',
        '/keys',
        '/people',
        '/versions/1/policies',
      ].map((path) => ['GET', path, 'root audit']),
      ['POST', '/explain', 'root audit'],
      ['GET', '/connections/shop/login', 'root'],
      ['POST', '/drift/shop', 'root'],
      ['POST', '/cases/case_1/cancel', 'root'],
      ['GET', '/secrets', 'root'],
      ['PUT', '', 'root'],
      ['PUT', '/secrets/X', 'root'],
      ['POST', '/keys', 'root'],
      ['DELETE', '/keys/key_1', 'root'],
      ['POST', '/people/nobody/tokens', ''],
      ['POST', '/receipts/rcpt_1/erase', 'root'],
      ['POST', '/receipts/rcpt_1/resolve', 'root'],
      ['POST', '/ledger/key/rotate', 'root'],
    ];
    const names = ['root', 'audit', 'cy', 'guest'];
    const people = await Promise.all(names.map(as));
    for (const [method, path, expected] of routes) {
      const answers = await Promise.all(people.map((each) => each.send(method, path)));
      const admitted = names.filter((_, index) => ![401, 403].includes(answers[index].status));
      expect([method, path, admitted.join(' ')]).toEqual([method, path, expected]);
    }
    expect((await people[2].send('GET', '/me')).body).toMatchObject({
      roles: ['approver'],
      groups: ['finance'],
    });
  });

  it('lets an admin apply, but not open another private address', async () => {
    const root = await as('root');
    expect((await root.send('PUT', '', { files: files() })).status).toBe(200);
    const moved = await root.send('PUT', '', { files: files({ vendor: { url: 'http://127.0.0.1:9' } }) });
    expect([moved.status, moved.body.error.message]).toEqual([
      403,
      expect.stringContaining('http://127.0.0.1:9.'),
    ]);
  });

  it('names an admin in the ledger', async () => {
    const { body } = await (await as('root')).send('POST', '/keys', { agent: 'support' });
    await eventually(async () => {
      const made = (await changes()).find(({ change }) => change.keyId === body.id);
      expect(made.by).toBe('oidc:root (root@example.com)');
    });
  });

  it("refuses the token that a person's agent holds, and edge refuses the admin's", async () => {
    const forCalls = holding(gateway, await issuer.signIn('ada', gateway.url, 'read admin'));
    expect((await forCalls.send('GET', '/approvals')).status).toBe(401);
    expect((await gateway.call((await as('ada')).token, 'shop.getOrder', ORDER)).status).toBe(401);
  });

  it('keeps an admin inside their workspace', async () => {
    await applyTo(gateway, files({ workspace: 'other' }), 'other');
    const headers = { authorization: `Bearer ${(await as('root')).token}` };
    for (const [method, path] of [
      ['GET', ''],
      ['GET', '/other/keys'],
      ['PUT', '/new'],
    ])
      expect(
        (await fetch(`${gateway.adminUrl}/admin/v1/workspaces${path}`, { method, headers })).status,
      ).toBe(401);
  });
});

describe("a held call of a person's agent", () => {
  const heldFor = async (account) => hold(gateway, await issuer.signIn(account, gateway.url));
  const refusal = async (approver, { id }) => {
    const { status, body } = await approver.approve(id);
    expect(status).toBe(403);
    return body.error.message;
  };

  it('is approved by another who signs in, never by that person', async () => {
    const held = await heldFor('ada');
    expect(await refusal(await as('ada'), held)).toContain('is or was the owner');
    const shown = await (await as('cy')).send('GET', `/approvals/${held.id}`);
    expect(shown.body.signedIn.name).toBe('ada@example.com');
    expect((await (await as('cy')).approve(held.id)).body.state).toBe('approved');
    expect((await held.again()).receipt.outcome).toBe('succeeded');
    expect((await gateway.entries()).find(({ approvalId }) => approvalId === held.id)).toMatchObject({
      person: agentNameOf(issuer, 'cy', 'person'),
      signedIn: { subject: 'cy', name: 'cy@example.com' },
    });
  });

  it('is not approved with a personal token that is, or could be, their own', async () => {
    const [linked, unlinked] = await Promise.all(
      ['ben-at-desk', 'unlinked'].map((name) => signIn(gateway, name)),
    );
    const [bens, adas] = [await heldFor('ben'), await heldFor('ada')];
    expect(await refusal(linked, bens)).toContain('is or was the owner');
    expect(await refusal(await as('ben'), bens)).toContain('ben-at-desk is or was the owner');
    expect(await refusal(unlinked, adas)).toContain('give unlinked a "subject"');
    expect((await linked.approve(adas.id)).status).toBe(200);
    expect((await unlinked.approve(bens.id)).status).toBe(200);
  });

  it('is treated alike where an agent lists their subject', async () => {
    const held = await heldFor('dee');
    expect(await refusal(await as('dee'), held)).toContain('is or was the owner');
    expect((await (await signIn(gateway, 'unlinked')).approve(held.id)).status).toBe(200);
  });

  it('has its mirror: an owner with no subject could be anyone who signs in', async () => {
    const held = await hold(gateway, (await gateway.createKey('owned')).key);
    expect(await refusal(await as('cy'), held)).toContain('give unlinked a "subject"');
    expect((await (await as('ben')).approve(held.id)).status).toBe(200);
  });
});

describe('counterfoil login', () => {
  it('prints a key for their own agent, which expires and cannot get another', async () => {
    const before = Date.now();
    const { code, stdout } = await loginAs(issuer, 'ben', [`${gateway.url}/mcp`, '--json']);
    const { id, key, agent, expiresAt } = JSON.parse(stdout);
    expect([code, agent]).toEqual([0, agentNameOf(issuer, 'ben')]);
    expect(Date.parse(expiresAt) - 12 * 3_600_000).toBeGreaterThanOrEqual(before);
    expect(Date.parse(expiresAt) - 12 * 3_600_000).toBeLessThanOrEqual(Date.now());

    const { receipt } = (await gateway.call(key, 'shop.getOrder', ORDER)).body;
    const signedIn = { subject: 'ben', name: 'ben@example.com' };
    expect((await gateway.admin('GET', `/receipts/${receipt.id}`)).body).toMatchObject({
      agent,
      keyId: id,
      signedIn,
    });
    expect((await gateway.admin('GET', '/keys')).body.keys.at(-1)).toMatchObject({ id, expiresAt, signedIn });
    expect((await changes()).at(-1)).toMatchObject({
      by: 'oidc:ben (ben@example.com)',
      change: { keyId: id, expiresAt },
    });
    expect((await gateway.edge(key, 'POST', '/v1/keys')).status).toBe(403);
    await gateway.admin('DELETE', `/keys/${id}`);
    expect((await gateway.call(key, 'shop.getOrder', ORDER)).status).toBe(401);
  });

  it('works by device code', async () => {
    const { stdout } = await loginAs(issuer, 'ada', [`${gateway.url}/workspaces/acme`, '--device']);
    expect((await gateway.edge(stdout.trim(), 'GET', '/v1/me')).body.agent).toBe(agentNameOf(issuer, 'ada'));
  });

  it.each([
    ['someone who declines', 'nobody', '', 1, 'access_denied'],
    ['someone with no agent', 'guest', '', 1, 'has no agent in workspace acme'],
    ['an address with no sign-in', 'ada', '/workspaces/nowhere', 2, 'it has no sign-in'],
  ])('tells %s why there is no key', async (_, account, path, code, cause) => {
    const ran = await loginAs(issuer, account, [gateway.url + path]);
    expect(ran).toEqual({ code, stdout: '', stderr: expect.stringContaining(cause) });
  });

  it('gives a key that ends with its place in subjects, and none that would renew a key budget', async () => {
    const token = await issuer.sign({ sub: 'dee', aud: gateway.url, client_id: Issuer.PUBLIC_CLIENT_ID });
    const { key } = (await gateway.edge(token, 'POST', '/v1/keys')).body;
    const statusOf = async () => (await gateway.call(key, 'shop.getOrder', ORDER)).status;
    const applyShared = (shared) =>
      applyTo(
        gateway,
        signInFiles({ gateway, issuer, vendor }, (file) => (file.agents.shared = shared)),
      );
    expect(await statusOf()).toBe(200);
    await applyShared({ groups: ['support'], tools: ['shop.*'] });
    await eventually(async () => expect(await statusOf()).toBe(401));
    await applyShared({ subjects: ['dee'], key_budget_usd_month: 5 });
    expect((await gateway.edge(token, 'POST', '/v1/keys')).text).toContain('a budget for each key');
    await applyTo(gateway, files());
  });

  it("gives no key for another client's token, nor keys without end", async () => {
    const ask = async (client_id) => {
      const token = await issuer.sign({ sub: 'busy', aud: gateway.url, groups: 'Engineering', client_id });
      return (await gateway.edge(token, 'POST', '/v1/keys')).status;
    };
    expect(await ask('an-mcp-client')).toBe(403);
    for (let count = 0; count < 100; count++) expect(await ask(Issuer.PUBLIC_CLIENT_ID)).toBe(201);
    expect(await ask(Issuer.PUBLIC_CLIENT_ID)).toBe(409);
  });
});

describe('counterfoil login --admin', () => {
  const env = () => ({ XDG_CONFIG_HOME: join(scratch, 'config'), COUNTERFOIL_ADMIN_URL: gateway.adminUrl });
  const run = (...args) => runCli(args, { env: env() });
  const login = (account) => loginAs(issuer, account, [gateway.adminUrl, '--admin', 'acme'], env());
  afterEach(() => void (issuer.accessTokenSeconds = 3600));

  it('keeps a private sign-in that commands use and renew, until logout', async () => {
    // Short enough that every command renews it.
    issuer.accessTokenSeconds = 59;
    expect((await login('root')).stdout).toBe('Signed in to acme as root@example.com: admin.\n');
    const home = join(scratch, 'config/counterfoil');
    const [folder] = await readdir(home);
    expect((await stat(join(home, folder, 'sign-in.json'))).mode & 0o077).toBe(0);

    const made = await Promise.all(
      [1, 2].map(() => run('keys', 'create', 'support', '--expires-after', '1h', '--json')),
    );
    for (const { stdout } of made) expect(JSON.parse(stdout)).toHaveProperty('expiresAt');
    expect(issuer.tokenRequests.slice(-2)).toMatchObject(
      Array(2).fill({ grantType: 'refresh_token', status: 200 }),
    );

    const { refresh_token } = issuer.tokenRequests.at(-1).answer;
    expect((await run('logout', gateway.adminUrl)).code).toBe(0);
    expect(await issuer.provider.RefreshToken.find(refresh_token)).toBeUndefined();
    expect(await run('keys', 'list')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('counterfoil login'),
    });
  });

  it('lets an approver decide, and says how to sign in again once the grant is dead', async () => {
    issuer.accessTokenSeconds = 59;
    await login('cy');
    const held = await hold(gateway, (await gateway.createKey('support')).key);
    expect((await run('approvals', 'approve', held.id)).stdout).toContain(`Approved ${held.id}`);
    issuer.revokeGrants();
    const { code, stderr } = await run('approvals', 'list');
    expect([code, stderr]).toEqual([1, expect.stringContaining(`login ${gateway.adminUrl} --admin acme`)]);
  });
});

it("explains, tests and replays the calls of people's agents", async () => {
  const [draft, ada] = [join(scratch, 'draft'), agentNameOf(issuer, 'ada')];
  const cases = [
    ['eng', 'allow'],
    [ada, 'deny'],
  ].map(([agent, expect]) => ({ name: agent, agent, tool: 'shop.getOrder', arguments: ORDER, expect }));
  await writeFiles(draft, {
    ...files({
      policy: `forbid (principal == Agent::"${ada}", action == Action::"shop.getOrder", resource);`,
    }),
    'policies/eng.test.yaml': JSON.stringify({ version: 1, cases }),
  });
  const { receipt } = (await gateway.call(await issuer.signIn('ada', gateway.url), 'shop.getOrder', ORDER))
    .body;
  const policy = (...args) =>
    runCli(['policy', ...args, '--json'], {
      env: { COUNTERFOIL_ADMIN_URL: gateway.adminUrl, COUNTERFOIL_ADMIN_TOKEN: gateway.adminToken },
    });

  expect((await policy('test', draft)).code).toBe(0);
  const explained = await policy(
    'explain',
    draft,
    '--agent',
    'eng',
    '--tool',
    'shop.getOrder',
    '--arguments',
    JSON.stringify(ORDER),
  );
  expect(JSON.parse(explained.stdout).decision).toBe('allow');
  const { calls, unchanged } = JSON.parse((await policy('replay', draft)).stdout);
  expect(calls).toMatchObject([{ id: receipt.id, agent: ada, wouldBe: { decision: 'deny' } }]);
  expect(unchanged).toBeGreaterThan(0);
});
