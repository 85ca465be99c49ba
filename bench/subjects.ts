import assert from 'node:assert/strict';
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { openSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { BIN, cleanEnvironment, GatewayClient, scratchFolder, writeFiles } from '#libs/testkit';
import { VENDOR_TOKEN, workspaceFiles } from './workload.js';

/** Something running that the benchmark sends calls to. */
export interface Subject {
  url: string;
  pid: number;
}

export interface Gateway extends Subject {
  key: string;
  client: GatewayClient;
  /** Of each service, with `--split`. */
  pids?: Record<string, number>;
  /** Where a service listens, as its log says. */
  urlOf: (service: string) => Promise<string>;
  /** Reads a path of the workspace's admin API. */
  admin: (path: string) => Promise<Response>;
}

const children: ChildProcess[] = [];
const folders: string[] = [];

export async function stopAll(): Promise<void> {
  await Promise.all(children.splice(0).map(async (child) => child.kill() && once(child, 'exit')));
  await Promise.all(folders.splice(0).map((folder) => rm(folder, { recursive: true })));
}

async function readyLineOf(child: ChildProcess): Promise<Subject> {
  assert(child.stdout && child.pid);
  children.push(child);
  const [line] = (await Promise.race([
    once(createInterface(child.stdout), 'line'),
    once(child, 'exit'),
  ])) as unknown[];
  assert(typeof line === 'string', `${child.spawnargs.join(' ')} ended before it was ready`);
  return { ...(JSON.parse(line) as { url: string }), pid: child.pid };
}

export function startPeer(name: string, ...args: string[]): Promise<Subject> {
  const script = fileURLToPath(new URL(`peers/${name}.js`, import.meta.url));
  return readyLineOf(spawn(process.execPath, [script, ...args], { stdio: ['ignore', 'pipe', 'inherit'] }));
}

/** `up` as it comes: its own Redis with `appendfsync always`, SQLite, and the access log written to a file. */
export async function startGateway(
  vendorUrl: string,
  flags: string[],
  moreFiles: Record<string, string> = {},
  env: Record<string, string> = {},
): Promise<Gateway> {
  const [folder, logs] = [await scratchFolder(), await scratchFolder()];
  folders.push(folder, logs);
  await writeFiles(folder, { ...workspaceFiles(vendorUrl), ...moreFiles });
  const log = join(logs, 'up.log');
  const running = await readyLineOf(
    spawn(process.execPath, [BIN, 'up', folder, '--port', '0', '--admin-port', '0', '--json', ...flags], {
      env: { ...cleanEnvironment(), SHOP_TOKEN: VENDOR_TOKEN, ...env },
      stdio: ['ignore', 'pipe', openSync(log, 'w')],
    }),
  );
  const client = Object.assign(new GatewayClient(), running);
  const headers = { authorization: `Bearer ${client.adminToken}` };
  return {
    ...running,
    client,
    key: (await client.createKey('buyer')).key,
    urlOf: async (service) =>
      new RegExp(`"service":"${service}".*"url":"([^"]+)","msg":"started"`).exec(
        await readFile(log, 'utf8'),
      )?.[1] ?? assert.fail(`${service} has not started`),
    admin: (path) => fetch(`${client.adminUrl}/admin/v1/workspaces/acme/${path}`, { headers }),
  };
}
