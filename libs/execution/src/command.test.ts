import { COMMAND_SEAL, newCaseId, newId } from '#libs/contracts';
import { Egress } from '#libs/egress';
import { Vendor } from '#libs/testkit';
import { generateVaultKeys, sealingKeyOf, SealingSettings, sealSecret } from '#libs/vault';
import { Unwrapper, unwrappingKeysOf, UnwrappingSettings } from '#libs/vault/unwrap';
import { commandSeedOf } from '#libs/webhooks';
import { deliverCommand } from './command.js';

const egress = new Egress();
let worker, unwrapper, job;

beforeAll(async () => {
  const { identity, recipient } = await generateVaultKeys();
  const key = sealingKeyOf(SealingSettings.parse({ COUNTERFOIL_VAULT_RECIPIENT: recipient }));
  unwrapper = new Unwrapper(
    await unwrappingKeysOf(UnwrappingSettings.parse({ COUNTERFOIL_VAULT_IDENTITY: identity })),
  );
  worker = await Vendor.start();
  const command = JSON.stringify({ signingSeed: commandSeedOf('secret', 'acme'), body: '{}' });
  const sealed = JSON.stringify(await sealSecret(key, { workspace: 'acme', name: COMMAND_SEAL }, command));
  job = {
    v: 1,
    workspace: 'acme',
    caseId: newCaseId(),
    runId: newId('key'),
    url: worker.url,
    allowPrivate: true,
    sealed,
  };
});
afterAll(() => Promise.all([egress.close(), worker.stop()]));

it.each([
  [{ status: 204 }, 1, ['delivered']],
  [{ status: 500 }, 1, ['again']],
  [{ status: 307 }, 1, ['again']],
  [{ status: 500, isLast: true }, 1, ['undeliverable']],
  [{ status: 204, isRevoked: true }, 0, []],
  [{ status: 204, workspace: 'rival', isLast: true }, 0, ['undeliverable']],
])('with %j, posts %i times and ends as %j', async (given, posts, expected) => {
  const { status, isLast = false, isRevoked = false, workspace = 'acme' } = given;
  worker.reset();
  worker.respond = (_request, response) => response.writeHead(status, { location: '/elsewhere' }).end();
  const endings = [];
  const deps = {
    egress,
    unwrapper,
    rights: { isRevoked: async () => isRevoked },
    caseJobs: { add: async (_partition, { kind }) => void endings.push(kind) },
  };
  const attempt = { partition: 0, signal: new AbortController().signal, isLast };
  await deliverCommand(deps, { ...job, workspace }, attempt).catch(() => endings.push('again'));
  expect([worker.seen.length, endings]).toEqual([posts, expected]);
});
