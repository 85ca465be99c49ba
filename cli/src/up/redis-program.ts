import { spawnSync } from 'node:child_process';
import { Failure } from '../exit.js';

export const REDIS_MAJOR_MIN = 7;

/** The name of a Redis or Valkey server on the PATH that is new enough. */
export function findRedisProgram(): string {
  const tooOld: string[] = [];
  for (const program of ['redis-server', 'valkey-server']) {
    const { stdout, error } = spawnSync(program, ['--version'], { encoding: 'utf8', timeout: 10_000 });
    const version = error ? undefined : /v=([\d.]+)/.exec(stdout)?.[1];
    if (version === undefined) continue;
    if (parseInt(version) >= REDIS_MAJOR_MIN) return program;
    tooOld.push(`${program} is version ${version}`);
  }
  const found = tooOld.join(' and ') || 'neither redis-server nor valkey-server is on the PATH';
  throw new Failure(
    `Counterfoil needs Redis or Valkey ${REDIS_MAJOR_MIN} or later, but ${found}. ` +
      'Install one ("apt-get install redis-server", "brew install redis"), or set REDIS_URL.',
  );
}
