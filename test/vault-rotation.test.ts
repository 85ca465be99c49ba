import { databases, eventually, Fleet, Issuer, MockKms, runCli, Vendor } from '#libs/testkit';
import { ORDER } from './support/fleet.js';
import { adminEnvOf, checkTokens, CLIENT_SECRET, logIn, loginAt, shopWith } from './support/oauth.js';

// The steps of docs/secrets.md, while an agent keeps calling. Each call opens a secret and a login.

let issuer, vendor, kms, fleet, key;
const call = () => fleet.call(key, 'shop.getOrder', ORDER);
const counterfoil = (...args) => runCli(args, { env: adminEnvOf(fleet) });

async function replace(service, env) {
  const old = fleet.replicaOf(service);
  if (service === 'control') await fleet.remove(old, 'SIGTERM');
  await fleet.add(service, env);
  if (service === 'dispatch') await fleet.remove(old, 'SIGTERM');
}

async function whileCalling(work) {
  let working = true;
  const outcomes = new Set();
  const calling = (async () => {
    while (working) {
      const { body } = await call();
      outcomes.add(body.result?.subject ?? body.error.message);
      await new Promise((resume) => setTimeout(resume, 100));
    }
    outcomes.add((await call()).body.result?.subject);
  })();
  await work().finally(() => (working = false));
  await calling;
  expect([...outcomes]).toEqual(['ada']);
}

async function expectRewrapFor(keyId) {
  expect(await counterfoil('secrets', 'rewrap', '--all')).toMatchObject({
    code: 0,
    stdout: `acme: resealed 1 secret and 1 login for ${keyId}.\n`,
  });
  expect((await fleet.admin('GET', '/secrets')).body.secrets).toMatchObject([{ keyId, last4: '5d1c' }]);
  await eventually(async () =>
    expect((await fleet.entries()).map(({ change }) => change)).toContainEqual({
      action: 'vault_rewrapped',
      keyId,
      secrets: 1,
      grants: 1,
    }),
  );
}

beforeAll(async () => {
  [issuer, vendor, kms] = await Promise.all([
    Issuer.start({ accounts: { ada: {} } }),
    Vendor.start(),
    MockKms.start(),
  ]);
  checkTokens(vendor, issuer);
  fleet = await Fleet.start({ DATABASE_URL: await databases.at(-1).create() });
  await fleet.admin('PUT', '', { files: shopWith(vendor.url, loginAt(issuer)) });
  await fleet.admin('PUT', '/secrets/CLIENT_SECRET', { value: CLIENT_SECRET });
  ({ key } = await fleet.createKey('support'));
  // Short enough that refreshes run all through the rotation.
  issuer.accessTokenSeconds = 8;
  await logIn(fleet, issuer, 'ada');
}, 180_000);
afterAll(() => Promise.all([fleet?.stop(), issuer.stop(), vendor.stop(), kms.stop()]));

let identity;

test('from one age key to another', async () => {
  const fresh = JSON.parse((await counterfoil('secrets', 'keygen', '--json')).stdout);
  ({ identity } = fresh);
  await whileCalling(async () => {
    // Out of order: nothing is resealed for a key that dispatch lacks.
    await replace('control', { COUNTERFOIL_VAULT_RECIPIENT: fresh.recipient });
    expect(await counterfoil('secrets', 'rewrap')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('CLIENT_SECRET was not resealed: dispatch does not hold'),
    });
    await replace('dispatch', {
      COUNTERFOIL_VAULT_IDENTITY: `${fleet.env.COUNTERFOIL_VAULT_IDENTITY},${identity}`,
    });
    await expectRewrapFor(fresh.recipient);
    await replace('dispatch', { COUNTERFOIL_VAULT_IDENTITY: identity });
  });
}, 180_000);

test('from age to KMS, where only dispatch decrypts', async () => {
  await whileCalling(async () => {
    await replace('dispatch', { COUNTERFOIL_VAULT_IDENTITY: identity, ...kms.settingsFor('DISPATCH') });
    await replace('control', { COUNTERFOIL_VAULT_PROVIDER: 'aws_kms', ...kms.settingsFor('CONTROL') });
    await expectRewrapFor(MockKms.KEY);
    await replace('dispatch', { COUNTERFOIL_VAULT_IDENTITY: '', ...kms.settingsFor('DISPATCH') });
    await fleet.admin('PUT', '/secrets/CLIENT_SECRET', { value: CLIENT_SECRET });
  });
  expect(new Set(kms.calls.map(({ accessKeyId, action }) => `${accessKeyId} ${action}`))).toEqual(
    new Set(['CONTROL Encrypt', 'DISPATCH Encrypt', 'DISPATCH Decrypt']),
  );
  expect((await counterfoil('secrets', 'rewrap')).stdout).toContain('resealed 0 secrets and 0 logins');
}, 180_000);

test('an outage of KMS is not a missing secret, and costs no login', async () => {
  await fleet.admin('PUT', '/secrets/CLIENT_SECRET', { value: CLIENT_SECRET });
  kms.failure = { status: 500, type: 'KMSInternalException' };
  expect((await call()).body).toMatchObject({
    receipt: { outcome: 'not_sent' },
    error: { code: 'not_ready', retryable: true, message: expect.stringContaining('AWS KMS cannot answer') },
  });
  expect((await fleet.admin('PUT', '/secrets/OTHER', { value: 'x' })).status).toBe(503);
  kms.failure = undefined;
  expect((await call()).body.result.subject).toBe('ada');
});

test.each(['control', 'dispatch'])(
  '%s does not start with a provider that is not implemented',
  async (service) => {
    const ended = await runCli(['serve', service], {
      env: { ...fleet.env, COUNTERFOIL_VAULT_PROVIDER: 'gcp_kms' },
    });
    expect(ended).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('COUNTERFOIL_VAULT_PROVIDER must be age or aws_kms'),
    });
  },
);
