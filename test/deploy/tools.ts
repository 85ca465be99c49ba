import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cp } from 'node:fs/promises';
import { type AddressInfo, createServer } from 'node:net';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseAllDocuments } from 'yaml';
import { BIN, scratchFolder } from '#libs/testkit';

export const ROOT = join(BIN, '../..');
export const SERVICES = ['edge', 'policy', 'dispatch', 'receipts', 'meter', 'control'];
export const PATH = [process.env.DEPLOY_TOOLS, process.env.PATH].filter(Boolean).join(delimiter);

/** The secrets that each service needs, as docs/operations.md lists them. */
export const SECRETS_OF = {
  edge: ['COUNTERFOIL_SERVICE_SECRET', 'REDIS_URL'],
  policy: ['REDIS_URL'],
  dispatch: ['COUNTERFOIL_VAULT_IDENTITY', 'REDIS_URL'],
  receipts: ['COUNTERFOIL_SIGNING_KEY', 'COUNTERFOIL_STORAGE_KEY', 'DATABASE_URL', 'REDIS_URL'],
  meter: ['DATABASE_URL', 'REDIS_URL'],
  control: [
    'COUNTERFOIL_ADMIN_TOKEN',
    'COUNTERFOIL_SERVICE_SECRET',
    'COUNTERFOIL_VAULT_RECIPIENT',
    'DATABASE_URL',
    'REDIS_URL',
  ],
};

/** A program with none of the caller's environment, so that it finds no real cluster, engine or gateway. */
export class Program {
  stdout = '';
  stderr = '';
  code?: number | null;
  readonly ended: Promise<this>;
  private readonly child;

  constructor(
    readonly argv: string[],
    { env = {}, cwd = ROOT, input = '' } = {},
  ) {
    this.child = spawn(argv[0], argv.slice(1), { cwd, env: { PATH, ...env } });
    this.child.stdin.on('error', () => undefined).end(input);
    for (const stream of ['stdout', 'stderr'])
      this.child[stream].setEncoding('utf8').on('data', (text) => (this[stream] += text));
    this.child.on(
      'error',
      (error) => (this.stderr += `${error.message}. docs/kubernetes.md says how to install the tools.`),
    );
    this.ended = new Promise((resolve) =>
      this.child.on('close', (code) => resolve(Object.assign(this, { code }))),
    );
  }

  /** Its stdout, once it has ended well. */
  async output(): Promise<string> {
    if ((await this.ended).code !== 0) throw this.failure(`ended with ${this.code}`);
    return this.stdout;
  }

  /** Waits for `check` to pass. The limit only keeps a broken test from hanging. */
  async until(check: () => Promise<boolean>): Promise<void> {
    const giveUpAt = performance.now() + 240_000;
    while (!(await check().catch(() => false))) {
      if (this.code !== undefined || performance.now() > giveUpAt) throw this.failure('did not become ready');
      await sleep(1000);
    }
  }

  stop(signal: NodeJS.Signals = 'SIGKILL'): Promise<this> {
    this.child.kill(signal);
    return this.ended;
  }

  private failure(what: string): Error {
    return new Error(`${this.argv.join(' ')} ${what}:\n${(this.stdout + this.stderr).slice(-4000)}`);
  }
}

let nextPort = 20_000 + (process.pid % 100) * 100;

/** A free port below those that the system hands out, so that no connection takes it before its server starts. */
export async function quietPort(): Promise<number> {
  for (;;) {
    const server = createServer().listen(nextPort++, '127.0.0.1');
    if (!(await once(server, 'listening').catch(() => false))) continue;
    const { port } = server.address() as AddressInfo;
    await once(server.close(), 'close');
    return port;
  }
}

/** A copy of k8s/ that a test may edit. */
export async function copyOfManifests(): Promise<string> {
  const folder = await scratchFolder();
  await cp(join(ROOT, 'k8s'), folder, { recursive: true });
  return folder;
}

export async function kustomize(folder: string) {
  const text = await new Program(['kustomize', 'build', folder]).output();
  return parseAllDocuments(text, { version: '1.1' }).map((document) => document.toJS());
}

export const ofKind = (objects, ...kinds: string[]) => objects.filter(({ kind }) => kinds.includes(kind));

export function selects({ matchLabels = {}, matchExpressions = [] }, labels): boolean {
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every(({ key, operator, values }) => operator === 'In' && values.includes(labels[key]))
  );
}
