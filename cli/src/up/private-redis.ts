import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp, rm, symlink } from 'node:fs/promises';
import { connect } from 'node:net';
import { join } from 'node:path';
import { pause } from '#libs/async';
import { Failure } from '../exit.js';
import { redisInfo } from './preflight.js';
import { findRedisProgram } from './redis-program.js';
import { type Launched, Supervisor } from './supervisor.js';
import type { Undo } from './undo.js';

const SOCKET = 'redis.sock';
const EXIT_GRACE_MS = 30_000;
const POLL_MS = 20;
const LAST_WORDS_LENGTH = 2000;

const SETTINGS = {
  port: '0',
  unixsocket: SOCKET,
  unixsocketperm: '600',
  save: '',
  appendonly: 'yes',
  appendfsync: 'always',
  'maxmemory-policy': 'noeviction',
  loglevel: 'warning',
};

// The shell becomes Redis, and leaves a watcher that ends it once our end of stdin closes, even by kill -9.
const TIED_TO_STDIN = 'exec 3<&0; (read -r _ <&3; kill -s TERM -- -$$) >/dev/null 2>&1 & exec "$@"';

/** Runs a Redis that only this user can reach, with its files in the data folder. Gives its socket. */
export async function startPrivateRedis(data: string, undo: Undo): Promise<string> {
  const program = findRedisProgram();
  const folder = join(data, 'redis');
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const socket = await plainPathTo(folder, undo);
  await endLeftover(socket);
  const supervisor = new Supervisor(program, () => launch(program, folder, socket));
  undo.add(() => supervisor.stop(EXIT_GRACE_MS));
  await supervisor.start();
  return socket;
}

/** A socket's path has room for about 100 bytes, and the client reads it as a URL. A link gets round both. */
async function plainPathTo(folder: string, undo: Undo): Promise<string> {
  const direct = join(folder, SOCKET);
  if (/^[\w./-]{1,100}$/.test(direct)) return direct;
  const short = await mkdtemp('/tmp/counterfoil-');
  undo.add(() => rm(short, { recursive: true, force: true }));
  await symlink(folder, join(short, 'redis'));
  return join(short, 'redis', SOCKET);
}

/** The Redis of an `up` that was killed may not have ended yet, and two must never share its files. */
async function endLeftover(socket: string): Promise<void> {
  const giveUpAt = performance.now() + EXIT_GRACE_MS;
  while (performance.now() < giveUpAt) {
    const connection = connect(socket).on('error', () => undefined);
    if (!(await once(connection, 'connect').catch(() => false))) return;
    connection.end('SHUTDOWN\r\n').resume();
    await pause(POLL_MS);
  }
  throw new Failure(`A Redis from an earlier run still listens on ${socket}, and does not stop.`);
}

function launch(program: string, folder: string, socket: string): Launched {
  const flags = Object.entries(SETTINGS).flatMap(([name, value]) => [`--${name}`, value]);
  const child = spawn('/bin/sh', ['-c', TIED_TO_STDIN, 'sh', program, ...flags], {
    cwd: folder,
    env: { PATH: process.env.PATH },
    // Out of reach of Ctrl-C: Redis must outlive the drain.
    detached: true,
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr])
    stream.on('data', (chunk: Buffer) => (output = (output + chunk.toString()).slice(-LAST_WORDS_LENGTH)));
  const answers = (): Promise<boolean> => redisInfo({ url: socket, prefix: '' }).then(Boolean, () => false);
  return {
    child,
    output: () => output,
    async ready(ended) {
      while (!ended.aborted && !(await answers())) await pause(POLL_MS);
    },
  };
}
