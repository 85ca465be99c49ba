import assert from 'node:assert/strict';
import { type ChildProcess, spawn } from 'node:child_process';
import { mkdir } from 'node:fs/promises';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { end, findProgram } from './programs.js';
import { freePort } from './scratch.js';
import { eventually } from './waiting.js';

export type RedisConfig = Record<string, string | number | string[]>;

/** One `redis-server` on loopback. Tests command it over a socket, whatever its port asks for. */
export class RedisProcess {
  private child?: ChildProcess;

  private constructor(
    readonly folder: string,
    readonly port: number,
    readonly config: RedisConfig,
  ) {}

  /** With `tls-cert-file`, its port speaks TLS. */
  static async start(folder: string, config: RedisConfig = {}): Promise<RedisProcess> {
    await mkdir(folder, { recursive: true });
    // Another test may take a port between its choice and its use.
    for (let tries = 1; ; tries++) {
      const bus: RedisConfig = config['cluster-enabled'] ? { 'cluster-port': await freePort() } : {};
      const server = new RedisProcess(folder, await freePort(), { ...config, ...bus });
      try {
        await server.restart();
        return server;
      } catch (error) {
        if (tries === 3) throw error;
      }
    }
  }

  get address(): string {
    return `127.0.0.1:${this.port}`;
  }

  private get socket(): string {
    return join(this.folder, 'tests.sock');
  }

  /** Gives the reply as it came over the wire. */
  async command(...words: (string | number)[]): Promise<string> {
    const { requirepass } = this.config;
    const commands = [...(requirepass ? [['AUTH', requirepass]] : []), words, ['QUIT']];
    const connection = connect(this.socket);
    for (const command of commands)
      connection.write(`${command.map((word) => `"${String(word)}"`).join(' ')}\r\n`);
    const replies = await text(connection);
    assert.doesNotMatch(replies, /^-[A-Z]/m);
    return replies;
  }

  /** Waits until the reply to `command` matches. */
  async says(command: string, pattern: RegExp): Promise<void> {
    await eventually(async () => assert.match(await this.command(...command.split(' ')), pattern));
  }

  /** Starts it again on the same port and data. */
  async restart(): Promise<void> {
    await this.kill();
    const program = findProgram(['redis-server', 'valkey-server']);
    assert(program, 'neither redis-server nor valkey-server is on the PATH');
    const settings: RedisConfig = {
      bind: '127.0.0.1',
      ...(this.config['tls-cert-file'] ? { port: 0, 'tls-port': this.port } : { port: this.port }),
      dir: this.folder,
      unixsocket: this.socket,
      save: '',
      appendonly: 'yes',
      appendfsync: 'always',
      'repl-diskless-sync-delay': 0,
      ...this.config,
    };
    const flags = Object.entries(settings).flatMap(([name, value]) =>
      [`--${name}`, value].flat().map(String),
    );
    const child = (this.child = spawn(program, flags));
    let output = '';
    for (const stream of [child.stdout, child.stderr])
      stream.on('data', (chunk: Buffer) => (output = (output + chunk.toString()).slice(-100_000)));
    const isReady = (): boolean => /Ready to accept connections/i.test(output);
    await eventually(() => assert(isReady() || child.exitCode !== null, output));
    assert(isReady(), output);
  }

  signal(signal: 'SIGSTOP' | 'SIGCONT'): void {
    this.child?.kill(signal);
  }

  async kill(): Promise<void> {
    if (this.child) await end(this.child, 'SIGKILL');
  }
}
