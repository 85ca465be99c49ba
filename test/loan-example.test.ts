import { execFile } from 'node:child_process';
import { createPublicKey } from 'node:crypto';
import { readdir, rm } from 'node:fs/promises';
import { promisify } from 'node:util';
import { cleanEnvironment, runCli, scratchFolder } from '#libs/testkit';
import { commandSeedOf, publicKeyOf, signWithSeed } from '#libs/webhooks';
import { isSigned } from '../examples/loan/workers/worker.js';

test('the loan is assessed, approved and paid, and nothing is left behind', async () => {
  const scratch = await scratchFolder();
  const env = { ...cleanEnvironment(), TMPDIR: scratch };
  const { stdout, stderr } = await promisify(execFile)(process.execPath, ['dist/examples/loan/main.js'], {
    env,
  });
  expect({ stderr, left: await readdir(scratch) }).toEqual({ stderr: '', left: [] });
  await rm(scratch, { recursive: true });

  const shown = stdout.slice(stdout.indexOf('$ counterfoil cases show'));
  expect(shown).toMatch(
    /precheck +module:precheck .* success\nassess +agent:worker-case_\S+ .* success\npay +agent:payments .* success/,
  );
  expect(shown).toMatch(/Timeline\n.*case_opened.*signalled.*case_closed/s);
  expect(
    [...shown.matchAll(/^rcpt_\S+ +\S+ +(\S+ +\S+ +\S+)/gm)].map(([, row]) => row.split(/ +/).join(' ')),
  ).toEqual([
    'assess bureau.getReport succeeded',
    'assess bureau.getReport denied',
    'pay bank.createPayout held',
    'pay bank.createPayout succeeded',
  ]);
  expect(shown).toMatch(
    /Cost: \$0\.2502\n.*\nassess +model +gpt-4o +1 +40 +10 +0\.0002\nassess +tool .* 0\.25\npay .*\n$/,
  );
}, 180_000);

test('its policy tests pass', async () => {
  expect(await runCli(['policy', 'test', 'examples/loan/workspace'])).toMatchObject({
    code: 0,
    stdout: '5 passed, 0 failed.\n',
    stderr: '',
  });
});

test('its workers take only a fresh COMMAND that their workspace signed', () => {
  const [seed, otherSeed] = ['lender', 'other'].map((workspace) => commandSeedOf('secret', workspace));
  const key = createPublicKey({ key: publicKeyOf(seed).jwk, format: 'jwk' });
  const signed = (by, at = Date.now()) => signWithSeed(by, { id: 'key_1', at, body: '{}' });
  expect(isSigned(key, signed(seed), '{}')).toBe(true);
  expect(isSigned(key, signed(seed), '{ }')).toBe(false);
  expect(isSigned(key, signed(otherSeed), '{}')).toBe(false);
  expect(isSigned(key, signed(seed, Date.now() - 600_000), '{}')).toBe(false);
  expect(isSigned(key, {}, '{}')).toBe(false);
});
