// Makes a fresh clone ready to run: packages, the build and Redis. What is already there is left alone.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { installRedis } from './install-redis.js';
import { announced, fail } from './shell.js';

const NEEDS_COMPILER =
  'Where better-sqlite3 has no prebuilt binary to fetch, it needs python3, make and a C++ compiler.';

/** @param {string} path */
const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));

function checkPlatform() {
  const oldest = readJson('package.json').engines.node.replace('>=', '');
  if (process.versions.node.localeCompare(oldest, 'en', { numeric: true }) < 0)
    fail(`Counterfoil needs Node.js ${oldest} or later. This is ${process.versions.node}.`);
  if (process.platform === 'win32') fail('Redis does not run on Windows. Run Counterfoil in WSL.');
}

function hasLockedPackages() {
  return Object.entries(readJson('package-lock.json').packages).every(([folder, locked]) => {
    if (folder === '' || locked.optional) return true;
    const manifest = `${folder}/package.json`;
    return existsSync(manifest) && readJson(manifest).version === locked.version;
  });
}

function sqliteLoads() {
  return spawnSync(process.execPath, ['-e', 'require("better-sqlite3")(":memory:")']).status === 0;
}

function installPackages() {
  // Not "npm ci", which would compile SQLite anew whenever one package has changed.
  const install = ['npm', 'install', '--no-save', '--include=dev'];
  if (!hasLockedPackages() && !announced('Installing packages, which can take a few minutes', install))
    fail(`The packages could not be installed. ${NEEDS_COMPILER}`);
  if (sqliteLoads()) return;
  announced('Building SQLite for this Node.js', ['npm', 'rebuild', 'better-sqlite3']);
  if (!sqliteLoads()) fail(`SQLite does not load. ${NEEDS_COMPILER} npm must be allowed to run its scripts.`);
}

async function provideRedis() {
  const built = new URL('../dist/cli/src/up/redis-program.js', import.meta.url);
  const { findRedisProgram, REDIS_MAJOR_MIN } = await import(built.href);
  const isFound = () => {
    try {
      return Boolean(findRedisProgram());
    } catch {
      return false;
    }
  };
  if (!isFound() && !installRedis(REDIS_MAJOR_MIN, isFound)) {
    fail(
      `Redis ${REDIS_MAJOR_MIN} or later could not be installed with micromamba, brew or apt-get. ` +
        'Put redis-server or valkey-server on the PATH, and run this again.',
    );
  }
}

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
checkPlatform();
installPackages();
if (!announced('Building', ['npm', 'run', '--silent', 'build'])) fail('The build failed.');
// The demo can use a Redis that is running. Tests start and kill their own.
if (!(process.argv.includes('--accept-redis-url') && process.env.REDIS_URL)) await provideRedis();
