import { MockKms } from '#libs/testkit';
import { generateVaultKeys, KeyOutage, sealingKeyOf, SealingSettings, sealSecret } from './index.js';
import { UnwrapError, Unwrapper, unwrappingKeysOf, UnwrappingSettings } from './unwrap/index.js';

const ADDRESS = { workspace: 'acme', name: 'SHOP_TOKEN' };
let kms, record;

const sealingKey = (env) => sealingKeyOf(SealingSettings.parse(env));
const keysOf = (env) => unwrappingKeysOf(UnwrappingSettings.parse(env));
const unwrapper = async (env) => new Unwrapper(await keysOf({ ...kms.settingsFor('DISPATCH'), ...env }));

beforeAll(async () => (kms = await MockKms.start()));
afterAll(() => kms.stop());
beforeEach(async () => {
  kms.failure = undefined;
  kms.calls.length = 0;
  const key = sealingKey({ ...kms.settingsFor('CONTROL'), COUNTERFOIL_VAULT_PROVIDER: 'aws_kms' });
  record = JSON.stringify(await sealSecret(key, ADDRESS, 'CANARY-secret'));
});

it('sends KMS only a data key, under a context that names the workspace and the secret', async () => {
  const opener = await unwrapper();
  const opened = await Promise.all([1, 2, 3].map(() => opener.unwrap(ADDRESS, record)));
  expect(opened.map((each) => each.reveal())).toEqual(Array(3).fill('CANARY-secret'));
  const EncryptionContext = { 'counterfoil:workspace': 'acme', 'counterfoil:name': 'SHOP_TOKEN' };
  expect(kms.calls).toMatchObject([
    { action: 'Encrypt', accessKeyId: 'CONTROL', KeyId: MockKms.KEY, EncryptionContext },
    { action: 'Decrypt', accessKeyId: 'DISPATCH', KeyId: MockKms.KEY, EncryptionContext },
  ]);
  expect(Buffer.from(kms.calls[0].Plaintext, 'base64')).toHaveLength(32);
  expect(JSON.parse(record)).toMatchObject({ provider: 'aws_kms', keyId: MockKms.KEY });
});

it.each([{ workspace: 'other' }, { name: 'OTHER' }])('does not open as %j', async (moved) => {
  const opener = await unwrapper();
  await opener.unwrap(ADDRESS, record);
  await expect(opener.unwrap({ ...ADDRESS, ...moved }, record)).rejects.toThrow(
    /another key, workspace or name/,
  );
});

it.each([
  [500, 'KMSInternalException'],
  [400, 'ThrottlingException'],
])('takes %d %s for an outage, and opens the secret after it', async (status, type) => {
  const opener = await unwrapper();
  kms.failure = { status, type };
  await expect(opener.unwrap(ADDRESS, record)).rejects.toThrow(KeyOutage);
  kms.failure = undefined;
  expect((await opener.unwrap(ADDRESS, record)).reveal()).toBe('CANARY-secret');
});

it.each([
  ['DisabledException', /is disabled/],
  ['AccessDeniedException', /closed to this service/],
])('names the cause of %s', async (type, cause) => {
  kms.failure = { status: 400, type };
  const error = await (await unwrapper()).unwrap(ADDRESS, record).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UnwrapError);
  expect(error.message).toMatch(cause);
});

it('neither opens with a key that dispatch was not given, nor seals for one', async () => {
  const opener = await unwrapper({ COUNTERFOIL_VAULT_KMS_KEY: `${MockKms.KEY}-other` });
  await expect(opener.unwrap(ADDRESS, record)).rejects.toThrow(/not one that dispatch holds/);
  const { recipient } = await generateVaultKeys();
  await expect(opener.envelopeFor(recipient, ADDRESS)).rejects.toThrow(/does not hold/);
  expect(kms.calls).toHaveLength(1);
});

it('names the setting that is at fault, and never its value', async () => {
  const { identity, recipient } = await generateVaultKeys();
  const mistyped = (text) => text.slice(0, -2) + (text.at(-2) === '2' ? '3' : '2') + text.at(-1);
  expect([
    sealingKey({}),
    sealingKey({ COUNTERFOIL_VAULT_RECIPIENT: mistyped(recipient) }),
    sealingKey({ COUNTERFOIL_VAULT_PROVIDER: 'aws_kms', COUNTERFOIL_VAULT_RECIPIENT: recipient }),
    await keysOf({}),
    await keysOf({ COUNTERFOIL_VAULT_IDENTITY: `${identity}, ${mistyped(identity)}` }),
    await keysOf({ COUNTERFOIL_VAULT_KMS_KEY: 'alias/vault' }),
  ]).toEqual(
    [
      'COUNTERFOIL_VAULT_RECIPIENT is not set',
      'COUNTERFOIL_VAULT_RECIPIENT is mistyped: its checksum is wrong',
      'COUNTERFOIL_VAULT_KMS_KEY is not set',
      'COUNTERFOIL_VAULT_IDENTITY is not set',
      'COUNTERFOIL_VAULT_IDENTITY is mistyped: its checksum is wrong',
      'AWS_REGION is not set, and COUNTERFOIL_VAULT_KMS_KEY is not an ARN',
    ].map((fault) => ({ fault })),
  );
});
