import { spawnSync } from 'node:child_process';
import { existsSync, rmSync, symlinkSync } from 'node:fs';
import { resolve } from 'node:path';
import { announced, isOnPath } from './shell.js';

const TOOLS = '.tools/redis';
// npm and npx put this folder on the PATH.
const LINK = 'node_modules/.bin/redis-server';

/**
 * Least intrusive first: inside the clone, then for the user, then for the whole machine.
 * @type {Record<string, (majorMin: number) => void>}
 */
const INSTALLERS = {
  micromamba(majorMin) {
    const from = ['--override-channels', '--channel', 'conda-forge', `redis-server>=${majorMin}`];
    announced(`Installing Redis in ${TOOLS}`, [
      'micromamba',
      'create',
      '--yes',
      '--prefix',
      resolve(TOOLS),
      ...from,
    ]);
    linkOwnRedis();
  },

  brew() {
    announced('Installing Redis with Homebrew', ['brew', 'install', 'redis']);
  },

  'apt-get'(majorMin) {
    // With no terminal, nobody could give sudo a password.
    const sudo = process.getuid?.() === 0 ? [] : ['sudo', ...(process.stdin.isTTY ? [] : ['-n'])];
    announced('Looking for Redis among the system packages', [...sudo, 'apt-get', 'update', '-qq']);
    const offered = aptMajorVersion();
    if (offered < majorMin) {
      console.error(offered ? `apt-get has only Redis ${offered}.` : 'apt-get has no Redis.');
      return;
    }
    const install = [...sudo, 'apt-get', 'install', '-y', '-qq', 'redis-server'];
    announced('Installing Redis. Its package may start a service, which Counterfoil does not use', install);
  },
};

/**
 * Tries each package manager that the machine has, until Redis is found.
 * @param {number} majorMin
 * @param {() => boolean} isFound
 */
export function installRedis(majorMin, isFound) {
  // "npm ci" removes the link, and leaves what it led to.
  linkOwnRedis();
  for (const [manager, install] of Object.entries(INSTALLERS))
    if (!isFound() && isOnPath(manager)) install(majorMin);
  return isFound();
}

function linkOwnRedis() {
  if (!existsSync(`${TOOLS}/bin/redis-server`)) return;
  rmSync(LINK, { force: true });
  symlinkSync(`../../${TOOLS}/bin/redis-server`, LINK);
}

function aptMajorVersion() {
  const env = { ...process.env, LC_ALL: 'C' };
  const { stdout } = spawnSync('apt-cache', ['policy', 'redis-server'], { encoding: 'utf8', env });
  return Number(/Candidate: (?:\d+:)?(\d+)/.exec(stdout)?.[1] ?? 0);
}
