import assert from 'node:assert/strict';
import { type ChildProcess, execFile, fork, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cp, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { Vendors } from './vendors.js';

const ROOT = dirname(createRequire(import.meta.url).resolve('#package'));
const BIN = join(ROOT, 'cli/bin.js');
const built = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

// Little is passed on: a DATABASE_URL or an admin URL would lead into a real installation.
const { PATH, HOME, TMPDIR, REDIS_URL } = process.env;
const ENV = { PATH, HOME, TMPDIR, REDIS_URL, COUNTERFOIL_LOG_LEVEL: 'warn' };

/** The vendors, a process for each worker, and `counterfoil up` on a copy of the workspace. All are on loopback. */
export class Stage {
  readonly vendors = new Vendors();
  gateway = { url: '', adminUrl: '', adminToken: '' };
  /** What the gateway has written to stderr. */
  logs = '';
  private folder?: string;
  private readonly children: ChildProcess[] = [];

  async start(): Promise<void> {
    const workers = ['assessor', 'payer'].map((name) =>
      this.own(fork(built(`workers/${name}.js`), { env: {} })),
    );
    const urls = await Promise.all([this.vendors.start(), ...workers.map(nextMessageOf)]);
    const folder = (this.folder = await mkdtemp(join(tmpdir(), 'counterfoil-loan-')));
    await cp(join(ROOT, 'examples/loan/workspace'), folder, { recursive: true });
    const urlOfPort = new Map(['9000', '9003', '9004'].map((port, index) => [port, urls[index]]));
    for (const file of ['workspace.yaml', 'cases/loan.yaml'].map((name) => join(folder, name))) {
      const written = await readFile(file, 'utf8');
      await writeFile(
        file,
        written.replace(/http:\/\/127\.0\.0\.1:(\d+)/g, (url, port: string) => urlOfPort.get(port) ?? url),
      );
    }

    const up = spawn(process.execPath, [BIN, 'up', folder, '--port', '0', '--admin-port', '0', '--json'], {
      env: { ...ENV, VENDOR_TOKEN: this.vendors.token, COUNTERFOIL_CASE_MODULES: built('modules') },
    });
    up.stderr.on('data', (chunk: Buffer) => (this.logs += chunk.toString()));
    const [line] = (await Promise.race([
      once(createInterface(up.stdout), 'line'),
      once(this.own(up), 'exit'),
    ])) as unknown[];
    assert(typeof line === 'string', 'counterfoil up ended before it was ready');
    this.gateway = JSON.parse(line) as Stage['gateway'];

    const { jwk } = (await (await fetch(`${this.gateway.url}/v1/command-keys/lender`)).json()) as {
      jwk: object;
    };
    await Promise.all(workers.map((worker) => (worker.send(jwk), nextMessageOf(worker))));
  }

  /** Runs the command line against this gateway, and gives what it prints. */
  async counterfoil(args: string[], env: Record<string, string> = {}): Promise<string> {
    const run = promisify(execFile)(process.execPath, [BIN, ...args], {
      cwd: this.folder,
      env: { ...ENV, ...env },
    });
    return (await run).stdout.trimEnd();
  }

  async stop(): Promise<void> {
    await Promise.all(this.children.map(async (child) => child.kill() && once(child, 'exit')));
    await this.vendors.stop();
    if (this.folder) await rm(this.folder, { recursive: true, force: true });
  }

  private own(child: ChildProcess): ChildProcess {
    this.children.push(child);
    return child;
  }
}

async function nextMessageOf(worker: ChildProcess): Promise<string> {
  const [message] = (await Promise.race([once(worker, 'message'), once(worker, 'exit')])) as unknown[];
  assert(typeof message === 'string', 'a worker ended before it was ready');
  return message;
}
