import { type ChildProcess, execFileSync, spawn, spawnSync } from 'node:child_process';
import { chownSync, existsSync, readdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import pg from 'pg';
import { LocalRedis, WANTS_CLUSTER } from './local-redis.js';
import { end, findProgram } from './programs.js';
import { freePort, scratchFolder } from './scratch.js';
import { eventually } from './waiting.js';

export interface TestServer {
  url: string;
  stop(): Promise<void>;
}

function dockerAnswers(): boolean {
  const configured = process.env.DOCKER_HOST !== undefined || existsSync('/var/run/docker.sock');
  return configured && spawnSync('docker', ['info'], { timeout: 5000 }).status === 0;
}

async function startContainer(
  image: string,
  port: number,
  ready: RegExp,
  times: number,
): Promise<{ address: string; stop(): Promise<void> }> {
  const { GenericContainer, Wait } = await import('testcontainers');
  const container = await new GenericContainer(image)
    .withEnvironment({ POSTGRES_HOST_AUTH_METHOD: 'trust' })
    .withExposedPorts(port)
    .withWaitStrategy(Wait.forLogMessage(ready, times))
    .start();
  return {
    address: `${container.getHost()}:${container.getMappedPort(port)}`,
    stop: async () => {
      await container.stop();
    },
  };
}

/** The Redis that all tests share, each under a prefix of its own. */
export async function startSharedRedis(): Promise<TestServer> {
  if (WANTS_CLUSTER || !dockerAnswers()) return LocalRedis.start();
  const container = await startContainer('redis:7-alpine', 6379, /Ready to accept connections/, 1);
  return { ...container, url: `redis://${container.address}` };
}

/** Gives `undefined` where there is neither a Docker engine nor an installed PostgreSQL. */
export async function startPostgres(): Promise<TestServer | undefined> {
  if (dockerAnswers()) {
    const container = await startContainer('postgres:17-alpine', 5432, /ready to accept connections/, 2);
    return { ...container, url: `postgres://postgres@${container.address}/postgres` };
  }
  return LocalPostgres.start();
}

/** A PostgreSQL of one test's own, which it may crash. */
export class LocalPostgres implements TestServer {
  readonly url: string;
  private child?: ChildProcess;

  private constructor(
    private readonly run: () => ChildProcess,
    private readonly folder: string,
    port: number,
  ) {
    this.url = `postgres://postgres@127.0.0.1:${port}/postgres`;
  }

  /** Gives `undefined` where none is installed. */
  static async start(): Promise<LocalPostgres | undefined> {
    const debian = '/usr/lib/postgresql';
    const initdb = findProgram(
      ['initdb'],
      existsSync(debian) ? readdirSync(debian).map((version) => join(debian, version, 'bin')) : [],
    );
    if (!initdb) return undefined;
    const [folder, port] = [await scratchFolder(), await freePort()];
    // PostgreSQL will not run as root.
    const user = process.getuid?.() === 0 ? { uid: 65_534, gid: 65_534 } : undefined;
    if (user) chownSync(folder, user.uid, user.gid);
    const options = { ...user, cwd: folder, stdio: 'ignore' } as const;
    execFileSync(initdb, ['-D', folder, '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-sync'], options);
    const flags = ['-D', folder, '-h', '127.0.0.1', '-p', String(port), '-k', '', '-N', '200'];
    const postgres = new LocalPostgres(
      () => spawn(join(initdb, '../postgres'), flags, options),
      folder,
      port,
    );
    await postgres.restart();
    return postgres;
  }

  /** Starts it again on the same port and data. */
  async restart(): Promise<void> {
    await this.kill();
    this.child = this.run();
    await eventually(() => runOnPostgres(this.url, 'select 1'), 120_000);
  }

  /** Ends it with no checkpoint, so that it must recover from its log. SIGKILL would leave its backends running. */
  async kill(): Promise<void> {
    if (this.child) await end(this.child, 'SIGQUIT');
  }

  async stop(): Promise<void> {
    await this.kill();
    await rm(this.folder, { recursive: true, force: true });
  }
}

export async function runOnPostgres(url: string, statement: string): Promise<void> {
  const client = new pg.Client(url);
  await client.connect();
  await client.query(statement).finally(() => client.end());
}
