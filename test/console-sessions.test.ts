import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { eventually, Fleet, Gateway, Issuer, runCli, scratchFolder, Vendor } from '#libs/testkit';
import { hold, signIn } from './support/approvals.js';
import { CONSOLE_CLIENT_ID, consoleClient, Tab } from './support/console-session.js';
import { SHOP_TOKEN, shopFiles } from './support/shop.js';
import { accounts, applyTo, signInFiles } from './support/sign-in.js';
import { dumpSql } from './support/stores.js';

const ACME = '/workspaces/acme';
let issuer, vendor, gateway, fleet, replica, scratch, key;

const files = (edit = undefined, workspace = 'acme') =>
  signInFiles({ gateway, issuer, vendor, workspace }, (file) => {
    file.sign_in.client_id = CONSOLE_CLIENT_ID;
    file.people = { lead: { groups: ['finance'] } };
    edit?.(file);
  });
const newTab = () => new Tab(gateway.adminUrl);
const newLink = async (terms?) => (await gateway.admin('POST', '/console-links', terms)).body.url;
const statusOf = async (tab, path = `${ACME}/me`) => (await tab.send('GET', path)).status;

async function as(account) {
  const tab = newTab();
  expect((await tab.signIn(issuer, account)).status).toBe(201);
  return tab;
}

async function madeUpCallback(tab) {
  const state = (await tab.begin()).searchParams.get('state');
  return `/console/acme/callback?${new URLSearchParams({ code: 'made-up', state, iss: issuer.url })}`;
}

async function whileApplied(edit, work) {
  await applyTo(gateway, files(edit));
  await work().finally(() => applyTo(gateway, files()));
}

beforeAll(async () => {
  [issuer, vendor, scratch] = await Promise.all([
    Issuer.start({ accounts: accounts(), clients: [consoleClient(['acme', 'other'])] }),
    Vendor.start(),
    scratchFolder(),
  ]);
  fleet = await Fleet.empty({ DATABASE_URL: `sqlite:${join(scratch, 'shared.db')}` });
  gateway = await Gateway.start({ files: shopFiles(vendor.url), env: { ...fleet.env, SHOP_TOKEN } });
  await applyTo(gateway, files());
  ({ key } = await gateway.createKey('support'));
  replica = await fleet.add('control');
});
afterAll(async () => {
  await Promise.all([gateway?.stop(), fleet?.stop(), issuer.stop(), vendor.stop()]);
  await rm(scratch, { recursive: true });
});

describe('signing in at the issuer', () => {
  it('uses PKCE, state and nonce, and gives the roles of the groups', async () => {
    const tab = newTab();
    expect((await tab.send('GET', '/sign-in')).body).toEqual({ workspace: 'acme', issuer: issuer.url });
    const next = '/console/acme/approvals/apr_1?x=1';
    const page = await tab.begin({ next });
    const random = expect.stringMatching(/^[\w-]{43}$/);
    expect(Object.fromEntries(page.searchParams)).toMatchObject({
      code_challenge_method: 'S256',
      code_challenge: random,
      state: random,
      nonce: random,
      redirect_uri: `${gateway.adminUrl}/console/acme/callback`,
    });
    const opened = await tab.open({ callback: await tab.visit(issuer, 'cy', page) });
    const session = { workspace: 'acme', via: 'oidc', roles: ['approver'], groups: ['finance'] };
    expect(opened).toMatchObject({ status: 201, body: { ...session, next } });
    expect((await tab.send('GET', '/session')).body).toMatchObject({
      ...session,
      signedIn: { subject: 'cy', name: 'cy@example.com' },
    });
    expect(tab.cookies.size).toBe(1);
    const stored = JSON.stringify(await dumpSql(fleet.env.DATABASE_URL)) + gateway.logs;
    const { access_token, id_token } = issuer.tokenRequests.at(-1).answer;
    for (const secret of [...tab.cookies.values(), tab.csrfToken, access_token, id_token])
      expect(stored).not.toContain(secret);
  });

  it('lets an approver decide, and neither an auditor nor an admin', async () => {
    const held = await hold(gateway, key);
    const approve = async (account) =>
      (await as(account)).send('POST', `${ACME}/approvals/${held.id}/approve`);
    expect((await approve('audit')).body.error.message).toBe(
      'This needs the role approver, and you have auditor.',
    );
    expect((await approve('root')).status).toBe(403);
    expect((await approve('cy')).body).toMatchObject({
      state: 'approved',
      decisions: [{ signedIn: { subject: 'cy' } }],
    });
    expect((await held.again()).receipt.outcome).toBe('succeeded');
  });

  it.each([
    ['GET', `${ACME}/receipts`, [200, 200, 403]],
    ['GET', `${ACME}/secrets`, [200, 403, 403]],
    ['POST', `${ACME}/keys`, [400, 403, 403]],
    ['POST', `${ACME}/console-links`, [403, 403, 403]],
    ['POST', `${ACME}/people/lead/tokens`, [403, 403, 403]],
    ['GET', '/workspaces', [403, 403, 403]],
    ['GET', '/workspaces/other/me', [401, 401, 401]],
  ])('answers %s %s to an admin, an auditor and an approver with %j', async (method, path, expected) => {
    const tabs = await Promise.all(['root', 'audit', 'cy'].map(as));
    expect(await Promise.all(tabs.map(async (tab) => (await tab.send(method, path)).status))).toEqual(
      expected,
    );
  });

  it('says why someone with no role, or whom the issuer refuses, gets no session', async () => {
    const tab = newTab();
    expect((await tab.signIn(issuer, 'guest')).body.error).toMatchObject({
      code: 'forbidden',
      message: expect.stringContaining('guest@example.com has no role'),
    });
    expect((await tab.signIn(issuer, 'nobody')).body.error.message).toContain('access_denied');
    expect(tab.csrfToken).toBeUndefined();
  });

  it('takes an answer only once, in the browser and for the workspace that asked', async () => {
    const [tab, other] = [newTab(), newTab()];
    await other.begin();
    const callback = await tab.visit(issuer, 'cy', await tab.begin());
    const cookie = [...tab.cookies][0].join('=');
    const asked = issuer.tokenRequests.length;
    expect((await other.open({ callback })).status).toBe(401);
    expect((await newTab().open({ callback })).status).toBe(401);
    expect((await tab.open({ callback: callback.replace('/acme/', '/other/') })).status).toBe(401);
    expect(issuer.tokenRequests).toHaveLength(asked);
    expect((await tab.open({ callback })).status).toBe(201);
    expect((await newTab().open({ callback }, { cookie })).body.error.message).toContain('invalid_grant');
  });

  it.each([
    ['nonce', /nonce/],
    ['code_challenge', /invalid_grant/],
  ])('refuses a code that was given for another %s', async (name, cause) => {
    const tab = newTab();
    const page = await tab.begin();
    page.searchParams.set(name, 'x'.repeat(43));
    const { status, body } = await tab.open({ callback: await tab.visit(issuer, 'cy', page) });
    expect([status, body.error.message]).toEqual([401, expect.stringMatching(cause)]);
  });

  it.each([
    'https://example.com/console/',
    '//example.com',
    '/console/../admin',
    '/console/%2e%2e/x',
    '/console/\\..\\..',
  ])('does not go on to %s', async (next) => {
    expect((await newTab().send('POST', '/sign-in', { workspace: 'acme', next })).status).toBe(400);
  });

  it('is not ready, and not a refusal, while the issuer fails', async () => {
    const tab = newTab();
    const callback = await tab.visit(issuer, 'cy', await tab.begin());
    issuer.intercept = (_, response) => response.writeHead(502).end();
    const answer = await tab.open({ callback }).finally(() => (issuer.intercept = undefined));
    expect(answer.body.error.code).toBe('not_ready');
    expect((await tab.open({ callback })).status).toBe(201);
  });

  it('has only a few codes at the issuer at once, and turns away those that cannot wait', async () => {
    const tab = newTab();
    const callback = await madeUpCallback(tab);
    const held = [];
    issuer.intercept = (_request, _response, pass) => held.push(pass);
    const answers = Array.from({ length: 41 }, () => tab.open({ callback }));
    try {
      expect((await Promise.race(answers)).body.error.code).toBe('overloaded');
      await eventually(() => expect(held).toHaveLength(8));
    } finally {
      issuer.intercept = undefined;
      for (const pass of held) pass();
    }
    expect((await Promise.all(answers)).filter(({ status }) => status === 401)).toHaveLength(40);
    await as('cy');
  });

  it('takes no cookie over HTTPS that another host could have set', async () => {
    const tab = new Tab(gateway.adminUrl, 'https://admin.example.com');
    const callback = await madeUpCallback(tab);
    const cookie = [...tab.cookies][0].join('=').replace('__Host-', '');
    expect((await tab.open({ callback }, { cookie })).body.error.message).toContain('began elsewhere');
    expect((await tab.open({ callback })).body.error.message).toContain('invalid_grant');
  });

  it('does not connect to an issuer at a private address without allow_private', async () => {
    let connections = 0;
    const mock = createServer((socket) => void (connections++, socket.destroy())).listen(0, '127.0.0.1');
    await once(mock, 'listening');
    const terms = { issuer: `https://127.0.0.1:${mock.address().port}`, allow_private: false };
    await applyTo(
      gateway,
      files((file) => Object.assign(file.sign_in, terms), 'other'),
      'other',
    );
    const { status } = await newTab()
      .send('POST', '/sign-in', { workspace: 'other' })
      .finally(() => mock.close());
    expect([status, connections]).toEqual([503, 0]);
  });

  it('follows the workspace: a role goes with its group, and a session with its audience', async () => {
    const tab = await as('audit');
    await whileApplied(
      (file) => (file.sign_in.admin.auditors = ['Others']),
      async () => expect(await statusOf(tab, `${ACME}/receipts`)).toBe(403),
    );
    await whileApplied(
      (file) => (file.sign_in.admin.audience = 'https://admin.example.com'),
      async () => expect(await statusOf(tab)).toBe(401),
    );
  });
});

describe('a session', () => {
  it('begins, serves and ends at any replica', async () => {
    const tab = newTab();
    const callback = await tab.visit(issuer, 'audit', await tab.begin());
    tab.url = replica.url;
    await tab.open({ callback });
    const copy = Object.assign(newTab(), { cookies: new Map(tab.cookies), csrfToken: tab.csrfToken });
    expect(await statusOf(copy)).toBe(200);
    expect((await tab.send('DELETE', '/session')).status).toBe(204);
    expect(tab.cookies.size).toBe(0);
    expect([await statusOf(copy), await statusOf(copy, '/session')]).toEqual([401, 401]);
  });

  it('needs both its cookie and its own CSRF token, even to read', async () => {
    const [tab, other] = await Promise.all([as('root'), as('root')]);
    const wrong = [{ 'x-csrf-token': '' }, { 'x-csrf-token': other.csrfToken }, { cookie: '' }];
    for (const headers of wrong) {
      expect((await tab.send('GET', `${ACME}/keys`, undefined, headers)).status).toBe(401);
      expect((await tab.send('POST', `${ACME}/keys`, { agent: 'support' }, headers)).status).toBe(401);
    }
    expect((await tab.send('POST', `${ACME}/keys`, { agent: 'support' })).status).toBe(201);
    const preflight = await tab.send('OPTIONS', `${ACME}/keys`, undefined, { origin: 'https://example.com' });
    expect(preflight.headers.has('access-control-allow-origin')).toBe(false);
  });

  it('has a cookie that scripts, other sites and, over HTTPS, other hosts never get', async () => {
    const { headers } = await new Tab(gateway.adminUrl, 'https://admin.example.com').openLink(
      await newLink(),
    );
    const [pair, ...attributes] = headers.getSetCookie()[0].split('; ');
    expect(pair).toMatch(/^__Host-counterfoil-session-/);
    expect(attributes).toEqual(expect.arrayContaining(['Secure', 'HttpOnly', 'SameSite=Strict', 'Path=/']));
  });

  it.each([
    [{ origin: '' }, 403],
    [{ origin: 'null' }, 403],
    [{ origin: 'http://admin.example.com' }, 403],
    [{ 'sec-fetch-site': 'same-site' }, 403],
    [{ 'content-type': 'text/plain' }, 415],
  ])('is not opened with %j, and the link stays good', async (headers, status) => {
    const link = (await newLink()).split('=')[1];
    expect((await newTab().open({ link }, headers)).status).toBe(status);
    expect((await newTab().open({ link })).status).toBe(201);
  });

  it('expires, and one from a link ends with the admin token that made it', async () => {
    const adminToken = 'another-admin-token'.repeat(3);
    const brief = await fleet.add('control', {
      COUNTERFOIL_CONSOLE_SESSION_MS: '1000',
      COUNTERFOIL_ADMIN_TOKEN: adminToken,
    });
    const [linked, tab] = [newTab(), new Tab(brief.url)];
    await linked.openLink(await newLink());
    expect(await statusOf(Object.assign(linked, { url: brief.url }))).toBe(401);
    expect((await tab.signIn(issuer, 'audit')).status).toBe(201);
    tab.url = gateway.adminUrl;
    await eventually(async () => expect(await statusOf(tab)).toBe(401));
  });

  it('from a personal token ends when that is revoked', async () => {
    const [tab, lead] = [newTab(), await signIn(gateway, 'lead')];
    expect((await tab.open({ personalToken: `${lead.token}\n` })).body).toMatchObject({
      name: 'lead',
      roles: ['approver'],
    });
    await gateway.admin('DELETE', `/people/lead/tokens/${lead.id}`);
    expect(await statusOf(tab)).toBe(401);
  });
});

describe('a one-time link', () => {
  it('signs in one of those who race for it, as an admin who cannot decide', async () => {
    const { stdout } = await runCli(['console', '--dir', gateway.folder]);
    expect(stdout).toMatch(new RegExp(`^${gateway.adminUrl}/console/sign-in#link=\\w+\n$`));
    const tabs = [newTab(), new Tab(replica.url), newTab()];
    const answers = await Promise.all(tabs.map((tab) => tab.openLink(stdout.trim())));
    expect(answers.map(({ status }) => status).sort()).toEqual([201, 401, 401]);
    expect(answers.find(({ status }) => status === 201).body).toMatchObject({
      via: 'link',
      roles: ['admin'],
    });
  });

  it('for a person decides in their name, by a token that the ledger shows and sign-out revokes', async () => {
    const [tab, held] = [newTab(), await hold(gateway, key)];
    const { stdout } = await runCli(['console', '--dir', gateway.folder, '--as', 'lead', '--json']);
    expect((await tab.openLink(JSON.parse(stdout).url)).body.roles).toEqual(['approver']);
    const decided = await tab.send('POST', `${ACME}/approvals/${held.id}/reject`, { reason: 'No.' });
    expect(decided.body.decisions).toMatchObject([{ person: 'lead' }]);
    await tab.send('DELETE', '/session');
    const { tokens } = (await gateway.admin('GET', '/people/lead/tokens')).body;
    expect(tokens.at(-1).revokedAt).toBeDefined();
    await eventually(async () => {
      const noted = (await gateway.entries()).filter((entry) =>
        JSON.stringify(entry).includes(tokens.at(-1).id),
      );
      expect(noted).toHaveLength(2);
    });
    expect((await runCli(['console', '--dir', gateway.folder, '--as', 'nobody'])).stderr).toContain(
      'It has: lead',
    );
  });
});
