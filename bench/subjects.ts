import assert from 'node:assert/strict';
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { openSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { BIN, cleanEnvironment, GatewayClient, scratchFolder, writeFiles } from '#libs/testkit';
import { VENDOR_TOKEN, workspaceFiles } from './workload.js';

/** Something running that the benchmark sends calls to. */
export interface Subject {
  url: string;
  pid: number;
  key: string;
  /** Throws unless each of these receipts is in the ledger, as succeeded. */
  checkReceipts?: (ids: Set<string>) => Promise<void>;
  stop: () => Promise<void>;
}

async function readyLineOf(
  child: ChildProcess,
): Promise<{ url: string; pid: number; stop: () => Promise<void> }> {
  assert(child.stdout && child.pid);
  const [line] = (await Promise.race([
    once(createInterface(child.stdout), 'line'),
    once(child, 'exit'),
  ])) as unknown[];
  assert(typeof line === 'string', `${child.spawnargs.join(' ')} ended before it was ready`);
  const stop = async (): Promise<void> => {
    if (child.kill()) await once(child, 'exit');
  };
  return { ...(JSON.parse(line) as { url: string }), pid: child.pid, stop };
}

export async function startPeer(name: string, ...args: string[]): Promise<Subject> {
  const script = fileURLToPath(new URL(`peers/${name}.js`, import.meta.url));
  return {
    key: 'none',
    ...(await readyLineOf(
      spawn(process.execPath, [script, ...args], { stdio: ['ignore', 'pipe', 'inherit'] }),
    )),
  };
}

/** `up` as it comes: its own Redis with `appendfsync always`, SQLite, and the access log written to a file. */
export async function startGateway(vendorUrl: string, flags: string[]): Promise<Subject> {
  const [folder, logs] = [await scratchFolder(), await scratchFolder()];
  await writeFiles(folder, workspaceFiles(vendorUrl));
  const running = await readyLineOf(
    spawn(process.execPath, [BIN, 'up', folder, '--port', '0', '--admin-port', '0', '--json', ...flags], {
      env: { ...cleanEnvironment(), SHOP_TOKEN: VENDOR_TOKEN },
      stdio: ['ignore', 'pipe', openSync(join(logs, 'up.log'), 'w')],
    }),
  );
  const client = Object.assign(new GatewayClient(), running);
  return {
    ...running,
    key: (await client.createKey('buyer')).key,
    checkReceipts: (ids) => checkReceipts(client, ids),
    async stop() {
      await running.stop();
      await Promise.all([folder, logs].map((each) => rm(each, { recursive: true })));
    },
  };
}

async function checkReceipts({ adminUrl, adminToken }: GatewayClient, ids: Set<string>): Promise<void> {
  const { body } = await fetch(`${adminUrl}/admin/v1/workspaces/acme/ledger/export`, {
    headers: { authorization: `Bearer ${adminToken}` },
  });
  assert(body);
  const missing = new Set(ids);
  for await (const line of createInterface(Readable.fromWeb(body))) {
    const { leaf = '{}' } = JSON.parse(line) as { leaf?: string };
    const { receiptId = '', outcome } = JSON.parse(leaf) as { receiptId?: string; outcome?: string };
    if (outcome === 'succeeded') missing.delete(receiptId);
  }
  assert.equal(missing.size, 0, 'answered calls are missing from the ledger');
}
