import assert from 'node:assert/strict';
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { newPrefix } from './redis.js';
import { scratchFolder, writeFiles } from './scratch.js';
import type { SignedWebhook } from './webhooks.js';

type Environment = Record<string, string | undefined>;

export const BIN = join(createRequire(import.meta.url).resolve('#package'), '../cli/bin.js');

export interface GatewayOptions {
  /** The workspace folder. Its workspace must be named `acme`. */
  files: Record<string, string | Buffer>;
  /** Secrets and settings. `REDIS_URL: undefined` gives the gateway a private Redis. */
  env?: Environment;
  split?: boolean;
}

export interface Answered {
  status: number;
  headers: Headers;
  text: string;
  /** The text parsed, where it is JSON. */
  body: unknown;
}

/** The caller's environment, less anything that would point a test at a real installation. */
export function cleanEnvironment(): Environment {
  return Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(COUNTERFOIL_|OTEL_|REDIS_URL$|DATABASE_URL$)/.test(name),
    ),
  );
}

/** Runs the built command line to its end. */
export async function runCli(
  args: string[],
  options: { env?: Environment; cwd?: string; input?: string } = {},
): Promise<{ code: number | null; stdout: string; stderr: string }> {
  const child = spawn(process.execPath, [BIN, ...args], {
    cwd: options.cwd,
    env: { ...cleanEnvironment(), ...options.env },
  });
  child.stdin.end(options.input);
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  return { code: child.exitCode, stdout, stderr };
}

/** The HTTP routes of a running gateway, for one workspace. */
export class GatewayClient {
  workspace = 'acme';
  url = '';
  adminUrl = '';
  adminToken = '';

  admin(method: string, path: string, body?: unknown): Promise<Answered> {
    return send(
      `${this.adminUrl}/admin/v1/workspaces/${this.workspace}${path}`,
      method,
      this.adminToken,
      body,
    );
  }

  async createKey(agent: string): Promise<{ id: string; key: string }> {
    const { status, body, text } = await this.admin('POST', '/keys', { agent });
    assert.equal(status, 201, text);
    return body as { id: string; key: string };
  }

  /** A string `body` is sent as it stands. */
  edge(
    key: string,
    method: string,
    path: string,
    body?: unknown,
    headers?: Record<string, string>,
  ): Promise<Answered> {
    return send(this.url + path, method, key, body, headers);
  }

  call(key: string, tool: string, args: unknown = {}, headers?: Record<string, string>): Promise<Answered> {
    return this.edge(key, 'POST', `/v1/tools/${tool}`, { arguments: args }, headers);
  }

  /** Posts an event as its vendor would, with no key. */
  webhook(
    connection: string,
    { headers, body, query }: SignedWebhook,
    workspace = this.workspace,
  ): Promise<Answered> {
    const url = `${this.url}/v1/webhooks/${workspace}/${connection}${query ? `?${query}` : ''}`;
    return send(url, 'POST', undefined, body, headers);
  }

  /** Every entry of the ledger, in order. */
  async entries(): Promise<Record<string, unknown>[]> {
    const lines = (await this.admin('GET', '/ledger/export')).text.trim().split('\n').slice(0, -1);
    return lines.map(
      (line) => JSON.parse((JSON.parse(line) as { leaf: string }).leaf) as Record<string, unknown>,
    );
  }
}

/** The built `counterfoil up`, in a folder of its own. */
export class Gateway extends GatewayClient {
  readonly prefix = newPrefix();
  pids: Record<string, number> = {};
  /** All that it has written to stderr. */
  logs = '';
  child?: ChildProcess;

  private constructor(
    readonly folder: string,
    private readonly options: GatewayOptions,
  ) {
    super();
  }

  static async start(options: GatewayOptions): Promise<Gateway> {
    const gateway = new Gateway(await scratchFolder(), options);
    await writeFiles(gateway.folder, options.files);
    await gateway.restart();
    return gateway;
  }

  /** Starts it again on the same folder and data. Ports change. */
  async restart(): Promise<void> {
    await this.halt();
    const flags = ['--port', '0', '--admin-port', '0', '--json', ...(this.options.split ? ['--split'] : [])];
    const env = {
      ...cleanEnvironment(),
      REDIS_URL: process.env.TEST_REDIS_URL,
      COUNTERFOIL_REDIS_PREFIX: this.prefix,
      ...this.options.env,
    };
    const child = (this.child = spawn(process.execPath, [BIN, 'up', this.folder, ...flags], { env }));
    child.stderr.on('data', (chunk: Buffer) => (this.logs += chunk.toString()));
    const [line] = (await Promise.race([
      once(createInterface(child.stdout), 'line'),
      once(child, 'close'),
    ])) as unknown[];
    assert(typeof line === 'string', `counterfoil up ended:\n${this.logs}`);
    Object.assign(this, JSON.parse(line));
  }

  async halt(): Promise<void> {
    const { child } = this;
    if (child?.exitCode === null && child.signalCode === null && child.kill()) await once(child, 'exit');
  }

  async stop(): Promise<void> {
    await this.halt();
    await rm(this.folder, { recursive: true, force: true });
  }
}

async function send(
  url: string,
  method: string,
  token: string | undefined,
  body?: unknown,
  headers?: Record<string, string>,
): Promise<Answered> {
  const response = await fetch(url, {
    method,
    headers: {
      ...(token !== undefined && { authorization: `Bearer ${token}` }),
      ...(body !== undefined && { 'content-type': 'application/json' }),
      ...headers,
    },
    body: body === undefined || typeof body === 'string' ? body : JSON.stringify(body),
  });
  const text = await response.text();
  const isJson = /^application\/json(;|$)/.test(response.headers.get('content-type') ?? '') && text !== '';
  return {
    status: response.status,
    headers: response.headers,
    text,
    body: isJson ? JSON.parse(text) : undefined,
  };
}
