import { execFile } from 'node:child_process';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { BIN, cleanEnvironment, databases, Gateway, inOnePeriod, scratchFolder, Vendor } from '#libs/testkit';
import { PRICE, restoreFiles, Till, TILL_TOKEN } from './support/restore.js';

const SECTIONS = { SQLite: 'The data folder of `up`', PostgreSQL: 'PostgreSQL' };
const page = await readFile('docs/backup.md', 'utf8');

/** The first commands after the last of `headings`. */
function commandsUnder(...headings) {
  const from = headings.reduce((at, heading) => page.indexOf(`# ${heading}\n`, at), 0);
  expect(from).toBeGreaterThan(0);
  return /^```sh\n(.*?)^```/ms.exec(page.slice(from))[1];
}

describe.each(databases)('docs/backup.md, on $name', ({ name, create }) => {
  const isPostgres = name === 'PostgreSQL';
  const undo = [];
  afterAll(() => Promise.all(undo.map((step) => step())));

  it(
    'backs up a running gateway, and brings it back as it was then',
    () =>
      inOnePeriod(async () => {
        const [vendor, BACKUP] = await Promise.all([Vendor.start(), scratchFolder()]);
        undo.push(
          () => vendor.stop(),
          () => rm(BACKUP, { recursive: true }),
        );
        const env = {
          TILL_TOKEN,
          ...(isPostgres ? { DATABASE_URL: await create() } : { REDIS_URL: undefined }),
        };
        const gateway = await Gateway.start({ files: restoreFiles('acme', vendor.url), env });
        undo.push(() => gateway.stop());
        await writeFile(
          join(BACKUP, 'counterfoil'),
          `#!/bin/sh\nexec "${process.execPath}" "${BIN}" "$@"\n`,
          { mode: 0o755 },
        );
        /** Runs the page's commands, and keeps what they export for the gateway's next start. */
        async function follow(...headings) {
          const { stdout } = await promisify(execFile)(
            'bash',
            ['-eo', 'pipefail', '-c', `${commandsUnder(...headings)}env`],
            {
              cwd: gateway.folder,
              env: {
                ...cleanEnvironment(),
                DATABASE_URL: env.DATABASE_URL,
                BACKUP,
                PATH: `${BACKUP}:${process.env.PATH}`,
              },
            },
          );
          for (const [, variable, value] of stdout.matchAll(/^(COUNTERFOIL_\w+)=(.*)$/gm))
            env[variable] = value;
        }

        const till = new Till(gateway, 'acme');
        const [kept, revoked] = [await till.newKey(), await till.newKey()];
        till.key = kept.key;
        await till.admin('DELETE', `/keys/${revoked.id}`);
        const before = (await till.call('refund', { amount: 100 }, 'before')).body;
        await till.untilFolded(PRICE);
        const { vkey } = (await till.admin('GET', '/ledger/key')).body;
        await follow('Backing up');
        await follow('Backing up', SECTIONS[name]);
        const lost = (await till.call('refund', { amount: 10 }, 'lost')).body;
        const lostKey = await till.newKey();

        await gateway.halt();
        // The secret must come from the backup.
        delete env.TILL_TOKEN;
        if (isPostgres) env.DATABASE_URL = await create();
        await follow('Restoring', SECTIONS[name]);
        if (isPostgres) {
          const { COUNTERFOIL_REDIS_PREFIX } = env;
          env.COUNTERFOIL_REDIS_PREFIX = gateway.prefix;
          await expect(gateway.restart()).rejects.toThrow('Redis holds changes that the database lacks');
          env.COUNTERFOIL_REDIS_PREFIX = COUNTERFOIL_REDIS_PREFIX;
        }
        await gateway.restart();

        expect([await till.left('refund'), await till.spent()]).toEqual([900, PRICE]);
        const replayed = (await till.call('refund', { amount: 100 }, 'before')).body;
        expect([replayed.receipt.id, replayed.result, vendor.seen.length]).toEqual([
          before.receipt.id,
          before.result,
          2,
        ]);
        for (const { key } of [revoked, lostKey])
          expect(await till.fate('refund', { amount: 1 }, undefined, key)).toBe('unauthorized');
        expect((await till.admin('GET', `/receipts/${lost.receipt.id}`)).status).toBe(404);
        expect(await till.fate('refund', { amount: 1 })).toBe('succeeded');
        expect(vendor.seen.at(-1).headers.authorization).toBe(`Bearer ${TILL_TOKEN}`);

        await follow('Checking');
        const origin = vkey.split('+')[0];
        expect((await till.admin('GET', '/ledger/key')).body.vkey).toContain(
          `${origin}/${env.COUNTERFOIL_RESTORE_LABEL}+`,
        );
      }),
    240_000,
  );
});
