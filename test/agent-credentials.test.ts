import { createHash } from 'node:crypto';
import { eventually, Gateway, Issuer, Vendor } from '#libs/testkit';
import { ORDER, refund } from './support/fleet.js';
import { checkTokens, CLIENT_SECRET, logIn, loginAt } from './support/oauth.js';
import { shopFiles } from './support/shop.js';

// What `up` seals from its environment, and keeps across a restart.

let issuer, vendor, provider, gateway;
const keys = {};
const PERSONS_AGENT = `eng-${'1f'.repeat(10)}`;
const bearersOf = (server) => server.seen.map(({ headers }) => headers.authorization);

beforeAll(async () => {
  [issuer, vendor, provider] = await Promise.all([
    Issuer.start({ accounts: { ada: {} } }),
    Vendor.start(),
    Vendor.start(),
  ]);
  const reach = `target: open_api\n    base_url: ${vendor.url}\n    spec: shop.json\n    allow_private: true`;
  const agent = '{ tools: ["*"], models: ["*"] }';
  const yaml = `version: 1
workspace: acme
connections:
  shop:
    ${reach}
    auth: ${JSON.stringify(loginAt(issuer))}
  git:
    ${reach}
    auth:
      scheme: bearer
      secret: GIT_{agent}
    tools:
      createRefund:
        effect:
          readback: { tool: getOrder, args: "{'path': {'id': 'o1'}}" }
          verified_when: readback.body.method == 'GET'
  files:
    ${reach}
    auth: { scheme: aws_sigv4, secret: "FILES_{agent}", region: eu-west-1, service: s3 }
providers:
  openai: { dialect: openai, base_url: "${provider.url}", auth: { secret: "LLM_{agent}" }, allow_private: true }
models: [{ match: "*", provider: openai }]
agents: { ada: ${agent}, ci-bot: ${agent}, new: ${agent} }
sign_in: { issuer: "${issuer.url}", audience: [https://gateway.example], allow_private: true }
agent_templates: { eng: { members: [Engineering], tools: ["*"] } }
`;
  gateway = await Gateway.start({
    files: {
      'shop.json': shopFiles(vendor.url)['shop.json'],
      'workspace.yaml': yaml,
      'policies/all.cedar': 'permit (principal, action, resource);',
    },
    env: {
      CLIENT_SECRET,
      GIT_ada: 'CANARY-of-ada',
      GIT_CI_BOT: 'CANARY-of-bot',
      [`GIT_${PERSONS_AGENT}`]: 'CANARY-of-person',
      LLM_ada: 'CANARY-llm-of-ada',
      FILES_ada: 'AKIDADA:CANARY-aws-key:CANARY-session',
      FILES_ci_bot: 'CANARY-no-key-id',
    },
  });
  for (const name of ['ada', 'ci-bot', 'new', PERSONS_AGENT])
    keys[name] = (await gateway.createKey(name)).key;
}, 120_000);
afterAll(() => Promise.all([gateway?.stop(), issuer.stop(), vendor.stop(), provider.stop()]));
beforeEach(() => vendor.reset());

test.each([
  ['ada', 'Bearer CANARY-of-ada'],
  ['ci-bot', 'Bearer CANARY-of-bot'],
  [PERSONS_AGENT, 'Bearer CANARY-of-person'],
])("%s's call and its read-back carry that agent's own secret", async (agent, bearer) => {
  await gateway.call(keys[agent], 'git.createRefund', refund());
  await eventually(() => expect(bearersOf(vendor)).toEqual([bearer, bearer]));
});

test("an agent with no secret is told which, and never gets another's", async () => {
  expect((await gateway.call(keys.new, 'git.getOrder', ORDER)).body).toMatchObject({
    receipt: { outcome: 'not_sent' },
    error: { code: 'secret_unavailable', message: expect.stringContaining('secret GIT_new is not set') },
  });
  expect(gateway.logs).toContain('secret GIT_new is not set');
  await gateway.admin('PUT', '/secrets/GIT_new', { value: 'CANARY-of-new' });
  await gateway.call(keys.new, 'git.getOrder', ORDER);
  expect(bearersOf(vendor)).toEqual(['Bearer CANARY-of-new']);
});

test("a provider's key may be per agent", async () => {
  const chat = { model: 'm', max_tokens: 5, messages: [{ role: 'user', content: 'Hello' }] };
  await gateway.edge(keys.ada, 'POST', '/v1/chat/completions', chat);
  expect((await gateway.edge(keys.new, 'POST', '/v1/chat/completions', chat)).text).toContain(
    'LLM_new is not set',
  );
  expect(bearersOf(provider)).toEqual(['Bearer CANARY-llm-of-ada']);
});

test('dispatch signs for AWS, over the bytes that it sends', async () => {
  vendor.respond = ({ headers }, response) => response.end(JSON.stringify(headers));
  const { text } = await gateway.call(keys.ada, 'files.createRefund', refund(1, 'żółw'));
  const [{ headers, body }] = vendor.seen;
  expect(headers).toMatchObject({
    authorization: expect.stringMatching(
      /^AWS4-HMAC-SHA256 Credential=AKIDADA\/\d{8}\/eu-west-1\/s3\/.*;host;/,
    ),
    'x-amz-content-sha256': createHash('sha256').update(body).digest('hex'),
    'x-amz-security-token': 'CANARY-session',
  });
  expect(text).toContain('Signature=[redacted]');
  expect(text).not.toContain('CANARY');
  const { body: refusal } = await gateway.call(keys['ci-bot'], 'files.getOrder', ORDER);
  expect(refusal.error.message).toContain('secret FILES_ci-bot does not hold AWS keys');
});

test('a restart goes on from the last refresh token', async () => {
  expect(gateway.logs).toContain('Run "counterfoil connectors login shop"');
  checkTokens(vendor, issuer);
  issuer.accessTokenSeconds = 2;
  await logIn(gateway, issuer, 'ada');
  for (const restart of [false, true]) {
    if (restart) await gateway.restart();
    const before = issuer.tokenRequests.length;
    await eventually(async () => {
      expect((await gateway.call(keys.ada, 'shop.getOrder', ORDER)).body.result.subject).toBe('ada');
      expect(issuer.tokenRequests.length).toBeGreaterThan(before);
    });
  }
  expect(issuer.tokenRequests.filter(({ status }) => status !== 200)).toEqual([]);
  expect(gateway.logs).not.toContain('CANARY');
}, 120_000);
