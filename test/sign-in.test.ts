import Anthropic from '@anthropic-ai/sdk';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { Client as Client1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as Transport1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import OpenAI from 'openai';
import { parse } from 'yaml';
import { eventually, Gateway, Issuer, MockProvider, Vendor } from '#libs/testkit';
import { ORDER, refund } from './support/fleet.js';
import { GPT_COST, modelFiles, PROVIDER_KEYS, usageOf } from './support/models.js';
import { SHOP_TOKEN, shopFiles } from './support/shop.js';
import { accounts, agentNameOf, applyTo, signInFiles } from './support/sign-in.js';

const METADATA = '/.well-known/oauth-protected-resource';
let issuer, vendor, provider, gateway;

function apply({ workspace = 'acme', policy = '' } = {}, edit = undefined) {
  const files = signInFiles({ gateway, issuer, vendor, workspace, policy }, (file) => {
    const { providers, models } = parse(modelFiles(provider)['workspace.yaml']);
    Object.assign(file, { providers, models });
    file.connections.shop.tools = { deleteOrder: { price_usd: 0.01 } };
    file.agent_templates.eng.models = ['*'];
    file.agent_templates.intern = {
      members: ['Interns', 'Engineering'],
      groups: ['support'],
      tools: ['shop.*Order'],
      budget_usd_month: 0.01,
      requests_per_minute: 3,
    };
    edit?.(file);
  });
  return applyTo(gateway, files, workspace);
}

const tokenOf = (sub, claims = {}) =>
  issuer.sign({ sub, aud: gateway.url, groups: ['Engineering'], ...claims });
const me = (token, base = '') => gateway.edge(token, 'GET', `${base}/v1/me`);

beforeAll(async () => {
  [issuer, vendor, provider] = await Promise.all([
    Issuer.start({ accounts: accounts() }),
    Vendor.start(),
    MockProvider.start(),
  ]);
  gateway = await Gateway.start({ files: shopFiles(vendor.url), env: { SHOP_TOKEN } });
  await apply();
  for (const [name, value] of Object.entries(PROVIDER_KEYS))
    await gateway.admin('PUT', `/secrets/${name}`, { value });
});
afterAll(() => Promise.all([gateway?.stop(), issuer.stop(), vendor.stop(), provider.stop()]));
beforeEach(() => vendor.reset());

/** What an MCP host keeps for its client. It knows nothing of the issuer. */
function hostFor(account) {
  const redirectUrl = 'http://127.0.0.1:1/callback';
  const kept = {};
  return {
    kept,
    redirectUrl,
    clientMetadata: {
      application_type: 'native',
      redirect_uris: [redirectUrl],
      token_endpoint_auth_method: 'none',
      grant_types: ['authorization_code', 'refresh_token'],
    },
    clientInformation: () => kept.client,
    saveClientInformation: (client) => void (kept.client = client),
    tokens: () => kept.tokens,
    saveTokens: (tokens) => void (kept.tokens = tokens),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: (discovery) => void (kept.discovery = discovery),
    redirectToAuthorization: async (url) =>
      void (kept.callback = (await issuer.browse(url, account, redirectUrl)).url.searchParams),
  };
}

it.each([
  ['SDK 1', '/mcp', Client1, Transport1, {}],
  ['SDK 2, legacy', '/workspaces/acme/mcp', Client, StreamableHTTPClientTransport, {}],
  ['SDK 2, modern', '/mcp', Client, StreamableHTTPClientTransport, { versionNegotiation: { mode: 'auto' } }],
])(
  '%s finds the issuer from %s, signs in, and renews its token',
  async (_, path, Made, Transport, options) => {
    const authProvider = hostFor('ada');
    const { kept } = authProvider;
    const newClient = () => new Made({ name: 'test', version: '1' }, options);
    const newTransport = () => new Transport(new URL(gateway.url + path), { authProvider });
    const first = newTransport();
    await expect(newClient().connect(first)).rejects.toThrow(/Unauthorized/);
    await first.finishAuth(Made === Client1 ? kept.callback.get('code') : kept.callback);
    expect(await issuer.claimsOf(kept.tokens.access_token)).toMatchObject({
      aud: gateway.url + path,
      scope: 'read',
    });

    const client = newClient();
    await client.connect(newTransport());
    kept.tokens.access_token = await tokenOf('ada', { exp: 1 });
    const { _meta } = await client.callTool({ name: 'shop__getOrder', arguments: ORDER });
    await client.close();
    expect(issuer.tokenRequests.at(-1).grantType).toBe('refresh_token');
    expect((await gateway.admin('GET', `/receipts/${_meta['counterfoil/receipt'].id}`)).body).toMatchObject({
      outcome: 'succeeded',
      agent: agentNameOf(issuer, 'ada'),
      signedIn: {
        issuer: issuer.url,
        subject: 'ada',
        name: 'ada@example.com',
        client: kept.client.client_id,
      },
    });
  },
);

describe('discovery', () => {
  it('describes each address as the caller reached it', async () => {
    const read = (path, headers) => gateway.edge(undefined, 'GET', METADATA + path, undefined, headers);
    for (const path of ['', '/mcp', '/workspaces/acme', '/workspaces/acme/mcp']) {
      expect((await read(path)).body).toMatchObject({
        resource: gateway.url + path,
        authorization_servers: [issuer.url],
        scopes_supported: ['read'],
      });
    }
    const proxied = { 'x-forwarded-proto': 'https', 'x-forwarded-host': 'gateway.example.com' };
    expect((await read('/mcp', proxied)).body.resource).toBe('https://gateway.example.com/mcp');
    for (const path of ['/workspaces/nowhere', '/other']) expect((await read(path)).status).toBe(404);
  });

  it('challenges a request with no token, or a bad one, on every kind of route', async () => {
    const challenge = async (token, path) => {
      const { status, headers } = await gateway.edge(token, 'POST', path, {});
      return [status, headers.get('www-authenticate')];
    };
    const where = (path) => `resource_metadata="${gateway.url}${METADATA}${path}", scope="read"`;
    expect(await challenge(undefined, '/mcp')).toEqual([401, `Bearer ${where('/mcp')}`]);
    const foreign = await tokenOf('ada', { aud: 'https://other.example.com' });
    for (const path of ['/v1/tools/shop.getOrder', '/v1/chat/completions', '/v1/messages'])
      expect(await challenge(foreign, path)).toEqual([401, `Bearer error="invalid_token", ${where('')}`]);
    expect(await challenge(foreign, '/workspaces/nowhere/mcp')).toEqual([401, 'Bearer']);
  });

  it('never takes its audience from the request', async () => {
    const token = await tokenOf('ada', { aud: 'https://other.example.com' });
    const headers = { 'x-forwarded-proto': 'https', 'x-forwarded-host': 'other.example.com' };
    expect((await gateway.edge(token, 'GET', '/v1/me', undefined, headers)).status).toBe(401);
  });
});

describe('an access token', () => {
  it('by client credentials acts as the agent that lists its subject', async () => {
    const { body } = await me(await issuer.clientToken(gateway.url));
    expect(body).toMatchObject({ workspace: 'acme', agent: 'support', signedIn: { subject: 'service' } });
  });

  it('of someone with no agent is forbidden, with no call to sign in again', async () => {
    const { status, headers, body } = await me(await issuer.signIn('guest', gateway.url));
    expect([status, headers.get('www-authenticate')]).toEqual([403, null]);
    expect(body.error.message).toContain('guest@example.com has signed in, but has no agent');
  });

  it('calls models through both official clients, and goes neither upstream nor into a log', async () => {
    const token = await issuer.signIn('ben', gateway.url);
    const messages = [{ role: 'user', content: 'Hello' }];
    const openai = new OpenAI({ apiKey: token, baseURL: `${gateway.url}/workspaces/acme/v1` });
    await openai.chat.completions.create({ model: 'gpt-5', messages });
    const agent = agentNameOf(issuer, 'ben');
    expect(await usageOf(gateway, agent, 1)).toMatchObject([{ name: 'gpt-5', microUsd: GPT_COST }]);
    for (const auth of [
      { apiKey: token, authToken: null },
      { apiKey: null, authToken: token, defaultHeaders: { 'x-api-key': 'unused' } },
    ]) {
      const anthropic = new Anthropic({ ...auth, baseURL: gateway.url });
      await anthropic.messages.create({ model: 'claude-haiku', max_tokens: 50, messages });
    }
    const { body } = await gateway.call(token, 'shop.getOrder', ORDER);
    await eventually(() => expect(gateway.logs).toContain(body.receipt.id));
    expect([provider.seen.length, vendor.seen.length]).toEqual([3, 1]);
    const everything = JSON.stringify([provider.seen, vendor.seen, gateway.logs, await gateway.entries()]);
    for (const part of token.split('.').slice(1)) expect(everything).not.toContain(part);
  });

  it('keeps its idempotency keys when it is renewed, and shares neither them nor receipts', async () => {
    const pay = async (sub, claims) =>
      (
        await gateway.call(await tokenOf(sub, claims), 'shop.createRefund', refund(), {
          'idempotency-key': 'k',
        })
      ).body.receipt.id;
    const first = await pay('ada');
    expect(await pay('ada', { email: 'renamed@example.com' })).toBe(first);
    expect(await pay('ben')).not.toBe(first);
    expect(vendor.seen).toHaveLength(2);
    const read = async (sub) =>
      (await gateway.edge(await tokenOf(sub), 'GET', `/v1/receipts/${first}`)).status;
    expect([await read('ada'), await read('ben')]).toEqual([200, 404]);
  });
});

describe('an agent template', () => {
  afterAll(() => apply());

  it('gives each person their own budget and rate limit', async () => {
    const [one, two] = await Promise.all(['one', 'two'].map((sub) => tokenOf(sub, { groups: ['Interns'] })));
    const code = async (token, tool) => (await gateway.call(token, tool, ORDER)).body.error?.code;
    expect(await code(one, 'shop.createRefund')).toBe('unknown_tool');
    expect(await code(one, 'shop.deleteOrder')).toBeUndefined();
    expect(await code(one, 'shop.deleteOrder')).toBe('budget_exceeded');
    expect(await code(one, 'shop.getOrder')).toBeUndefined();
    expect(await code(one, 'shop.getOrder')).toBe('rate_limited');
    expect(await code(two, 'shop.deleteOrder')).toBeUndefined();
    const { body } = await gateway.admin('GET', `/agents/${agentNameOf(issuer, 'one', 'intern')}/budget`);
    expect(body).toEqual({ spentMicroUsd: 10_000, reservedMicroUsd: 0 });
  });

  it('lets a policy stop one person, from their next call', async () => {
    const [ada, ben] = await Promise.all([tokenOf('ada'), tokenOf('ben')]);
    await apply({
      policy: `forbid (principal == Agent::"${agentNameOf(issuer, 'ada')}", action, resource);`,
    });
    expect((await gateway.call(ada, 'shop.getOrder', ORDER)).body.error.code).toBe('policy_denied');
    expect((await gateway.call(ben, 'shop.getOrder', ORDER)).status).toBe(200);
  });
});

describe('a second workspace', () => {
  const at = '/workspaces/other';

  it("that copies the first one's issuer and audience gets none of its callers", async () => {
    await apply({ workspace: 'other' });
    const token = await tokenOf('ada');
    expect((await me(token)).body.workspace).toBe('acme');
    expect((await me(token, '/workspaces/acme')).body.workspace).toBe('acme');
    const own = await tokenOf('ada', { aud: gateway.url + at });
    expect((await me(own, at)).body.workspace).toBe('other');
    expect((await me(own)).status).toBe(401);
  });

  it("that supplies its own keys for the first one's issuer lets nobody into the first", async () => {
    const second = await Issuer.start();
    await apply({ workspace: 'other' }, (file) => (file.sign_in.jwks_url = `${second.url}/jwks`));
    const token = await second.sign({
      iss: issuer.url,
      sub: 'ada',
      aud: gateway.url,
      groups: ['Engineering'],
    });
    await eventually(async () => expect((await me(token, at)).status).toBe(200));
    expect((await me(token)).status).toBe(401);
    await second.stop();
  });

  it("takes none of the first one's keys", async () => {
    const { key } = await gateway.createKey('support');
    expect([(await me(key, '/workspaces/acme')).status, (await me(key, at)).status]).toEqual([200, 401]);
  });

  it('whose JWKS is unreachable is not ready, and the first goes on', async () => {
    vendor.respond = (_, response) => response.writeHead(500).end();
    await apply({ workspace: 'other' }, (file) => (file.sign_in.jwks_url = `${vendor.url}/keys`));
    const token = await tokenOf('ben');
    await eventually(async () => expect((await me(token, at)).body.error?.code).toBe('not_ready'));
    const { status, headers } = await gateway.edge(token, 'POST', `${at}/mcp`, {});
    expect([status, headers.get('www-authenticate')]).toEqual([503, null]);
    expect((await me(token)).status).toBe(200);
  });

  it('that requires a scope says which', async () => {
    await apply({ workspace: 'other' }, (file) => (file.sign_in.required_scope = 'write'));
    const { status, headers } = await me(await tokenOf('ada', { scope: 'read' }), at);
    expect(status).toBe(403);
    expect(headers.get('www-authenticate')).toMatch(
      /^Bearer error="insufficient_scope", .* scope="read write"$/,
    );
    expect((await me(await tokenOf('ada', { scp: ['read', 'write'] }), at)).status).toBe(200);
  });
});
