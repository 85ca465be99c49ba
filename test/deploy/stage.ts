import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { cp, mkdir, readdir, readFile, rm, symlink } from 'node:fs/promises';
import { connect } from 'node:net';
import { basename, dirname, join } from 'node:path';
import { scratchFolder } from '#libs/testkit';
import { runOnPostgres, startPostgres } from '../../libs/testkit/src/servers.js';
import { Program, quietPort, ROOT } from './tools.js';

export interface Container {
  image: string;
  entrypoint?: string[];
  args: string[];
  env: Record<string, string>;
  /** Those that it listens on. */
  ports: number[];
  /** The folder that stands for each mount path. */
  mounts: Record<string, string>;
}

/** Runs containers as plain processes. It changes only their addresses, ports and paths, to loopback and scratch. */
export class Stage {
  /** The container port behind each `host:port`. No two containers may listen on the same one. */
  private readonly addresses = new Map<string, number>();
  private readonly ports = new Map<number, number>();
  private readonly programs: Program[] = [];
  private postgres;

  private constructor(
    readonly folder: string,
    private readonly image,
  ) {}

  static async create(): Promise<Stage> {
    const folder = await scratchFolder();
    await mkdir(join(folder, 'root/home'), { recursive: true });
    return new Stage(folder, await layOutImage(join(folder, 'root/app')));
  }

  async expose(address: string, containerPort: number): Promise<void> {
    this.addresses.set(address, containerPort);
    if (!this.ports.has(containerPort)) this.ports.set(containerPort, await quietPort());
  }

  urlOf(containerPort: number): string {
    return `http://127.0.0.1:${this.ports.get(containerPort)}`;
  }

  async isOpen(containerPort: number): Promise<boolean> {
    const socket = connect(this.ports.get(containerPort), '127.0.0.1');
    return once(socket, 'connect')
      .then(
        () => true,
        () => false,
      )
      .finally(() => socket.destroy());
  }

  /** Maps the text of an argument, a variable or a mounted file. */
  map(text: string, { ports = [], mounts = {} }: Partial<Container> = {}): string {
    const paths = { ...mounts, '/app': join(this.folder, 'root/app') };
    const anyOf = (items) => items.join('|').replaceAll('.', '\\.') || '(?!)';
    const pattern = new RegExp(
      `\\b(${anyOf([...this.addresses.keys()])})\\b|(?<=^|[ :])(${anyOf(ports)})\\b|(?<=^|[ =>])(${anyOf(Object.keys(paths))})(?=$|/)|0\\.0\\.0\\.0`,
      'g',
    );
    const mapped = text.replace(pattern, (_, address, port, path) => {
      if (address) return `127.0.0.1:${this.ports.get(this.addresses.get(address))}`;
      return port ? String(this.ports.get(Number(port))) : path ? paths[path] : '127.0.0.1';
    });
    assert.doesNotMatch(
      mapped,
      /\w:\/\/(?!([^@/\s]*@)?127\.0\.0\.1:)/,
      'nothing in the deployment listens at this address',
    );
    return mapped;
  }

  /** Starts a container or, given `argv`, a command inside it. */
  run(container: Container, argv?: string[]): Program {
    const image = container.image.startsWith('counterfoil:') ? this.image : { entrypoint: [], env: {} };
    const env = Object.entries<string>({ ...image.env, ...container.env }).map(([name, value]) => [
      name,
      this.map(value, container),
    ]);
    const home = join(this.folder, 'root/home');
    const words = argv ?? [...(container.entrypoint ?? image.entrypoint), ...container.args];
    const program = new Program(
      words.map((word) => this.map(word, container)),
      {
        cwd: join(this.folder, 'root/app'),
        env: { HOME: home, TMPDIR: home, ...Object.fromEntries(env) },
      },
    );
    this.programs.push(program);
    return program;
  }

  /** Does what PostgreSQL's image does with these settings, on the installed server. That one asks for no password. */
  async runPostgres({ POSTGRES_USER, POSTGRES_DB }): Promise<void> {
    this.postgres = (await startPostgres()) ?? assert.fail('PostgreSQL is not installed');
    await runOnPostgres(this.postgres.url, `create role ${POSTGRES_USER} login`);
    await runOnPostgres(this.postgres.url, `create database ${POSTGRES_DB} owner ${POSTGRES_USER}`);
    this.ports.set(5432, Number(new URL(this.postgres.url).port));
  }

  /** Every file of the image, and of the folder that stands for its home and its /tmp. */
  async rootFiles(folder = join(this.folder, 'root')): Promise<string[]> {
    const entries = await readdir(folder, { withFileTypes: true });
    const paths = entries.map((entry) =>
      entry.isDirectory() ? this.rootFiles(join(folder, entry.name)) : join(folder, entry.name),
    );
    return (await Promise.all(paths)).flat();
  }

  async stop(): Promise<void> {
    await Promise.all(this.programs.map((program) => program.stop()));
    await this.postgres?.stop();
    await rm(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** Copies what the Dockerfile's last stage copies, from this checkout and its build. Gives that stage's settings. */
async function layOutImage(app: string) {
  const stage = (await readFile(join(ROOT, 'Dockerfile'), 'utf8')).split(/^FROM /m).at(-1);
  const all = (instruction) =>
    [...stage.matchAll(new RegExp(`^${instruction} (.*)`, 'gm'))].map((match) => match[1]);
  for (const words of all('COPY').map((line) => line.replace(/--from=\w+ \/app\//, '').split(' '))) {
    const target = words.pop();
    for (const source of words) {
      if (source === 'node_modules') await linkPackages(app);
      else
        await cp(join(ROOT, source), join(app, target, target.endsWith('/') ? source : ''), {
          recursive: true,
          filter: (path) => !['testkit', '.counterfoil'].includes(basename(path)),
        });
    }
  }
  const env = Object.fromEntries(
    all('ENV').flatMap((line) => line.split(' ').map((pair) => pair.split('='))),
  );
  return { env, entrypoint: JSON.parse(all('ENTRYPOINT')[0]) };
}

/** Leaves out the dev dependencies. */
async function linkPackages(app: string): Promise<void> {
  let installed = ROOT;
  while (!existsSync(join(installed, 'node_modules/zod')) && installed !== '/')
    installed = dirname(installed);
  const { packages } = JSON.parse(await readFile(join(ROOT, 'package-lock.json'), 'utf8'));
  for (const path of Object.keys(packages)) {
    if (packages[path].dev || path.lastIndexOf('node_modules/') !== 0) continue;
    await mkdir(dirname(join(app, path)), { recursive: true });
    await symlink(join(installed, path), join(app, path));
  }
}
