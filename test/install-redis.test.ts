import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { scratchFolder } from '#libs/testkit';

// The package managers are stand-ins, and the PATH holds nothing else. Each may leave a file as its Redis.
const PROGRAM = `
  import { existsSync } from 'node:fs';
  import { installRedis } from '${pathToFileURL(resolve('scripts/install-redis.js'))}';
  console.log(installRedis(7, () => existsSync('installed') || existsSync('node_modules/.bin/redis-server')));`;

const sudo = '[ "$1" = -n ] && shift; exec "$@"';
const apt = (version) => ({
  sudo,
  'apt-cache': `echo '  Candidate: ${version}'`,
  'apt-get': 'if [ "$1" = install ]; then : >installed; fi',
});

let clone;

beforeEach(async () => {
  clone = await scratchFolder();
  for (const folder of ['bin', 'node_modules/.bin', '.tools/redis/bin'])
    await mkdir(join(clone, folder), { recursive: true });
});
afterEach(() => rm(clone, { recursive: true }));

async function installWith(programs) {
  for (const [name, script] of Object.entries(programs))
    await writeFile(join(clone, 'bin', name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const { stdout, stderr } = spawnSync(process.execPath, ['--input-type=module', '-e', PROGRAM], {
    cwd: clone,
    env: { PATH: join(clone, 'bin') },
    encoding: 'utf8',
  });
  return { found: JSON.parse(stdout), said: stderr };
}

test('micromamba comes first, is announced before it runs, and may use conda-forge alone', async () => {
  const micromamba = 'echo "ran $*"; : >.tools/redis/bin/redis-server';
  const { found, said } = await installWith({ micromamba, ...apt('5:7.0.15-1') });
  expect(found).toBe(true);
  expect(said).toMatch(
    /^Installing Redis.*\nran create .* --override-channels --channel conda-forge redis\S+\n$/,
  );

  await rm(join(clone, 'node_modules/.bin/redis-server'));
  expect(await installWith({})).toEqual({ found: true, said: '' });
});

test('a manager that fails gives way to the next', async () => {
  const { found, said } = await installWith({ micromamba: 'exit 1', brew: 'exit 1', ...apt('5:7.0.15-1') });
  expect(found).toBe(true);
  expect(said).toMatch(/micromamba create.*brew install redis.*apt-get install/s);
});

test.each([
  ['5:6.0.16-1ubuntu1', 'only Redis 6'],
  ['(none)', 'no Redis'],
])('apt-get installs nothing if it offers %s', async (version, why) => {
  expect(await installWith(apt(version))).toEqual({ found: false, said: expect.stringContaining(why) });
  expect(existsSync(join(clone, 'installed'))).toBe(false);
});
