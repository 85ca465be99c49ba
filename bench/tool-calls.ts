import { closeSync, fdatasyncSync, openSync, rmSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '#libs/testkit';
import { compare } from './compare.js';
import { atLeast, atMost, type Part } from './goals.js';
import { quantile, type Target } from './load.js';
import { Receipts } from './receipts.js';
import { type Gateway, startGateway, startPeer, type Subject } from './subjects.js';
import { mcpCall, TOOLS } from './workload.js';

export const toolCalls: Part = async (setting) => {
  const { vendorUrl } = setting;
  const [up, split] = [await startGateway(vendorUrl, []), await startGateway(vendorUrl, ['--split'])];
  const receipts = new Receipts();
  const plain = (subject: Subject): Target => ({ subject, request: (n) => mcpCall(TOOLS.plain, 'none', n) });
  const governed = (gateway: Gateway, tool: string): Target => ({
    subject: gateway,
    request: (n) => mcpCall(tool, gateway.key, n),
    accepts: receipts.noting(gateway),
  });
  const targets = {
    'bare proxy': plain(await startPeer('bare-proxy', vendorUrl)),
    'SDK proxy': plain(await startPeer('sdk-proxy', vendorUrl)),
    up: governed(up, TOOLS.plain),
    'up, no verdict remembered': governed(up, TOOLS.computed),
    'up, destructive': governed(up, TOOLS.destructive),
    'up --split': governed(split, TOOLS.plain),
  };
  const compared = await compare('MCP tools/call', targets, 'SDK proxy', setting);
  await receipts.check();
  const fsyncMs = await measureFsync();
  console.log(`An append and its fsync take ${fsyncMs.toFixed(2)} ms.`);
  return [
    atLeast("tool calls: of the SDK proxy's throughput", compared.up.share, 0.7),
    atMost(
      'a lone tool call: p50, ms',
      compared.up.aloneMs,
      10 * compared['bare proxy'].aloneMs + 6 * fsyncMs,
    ),
  ];
};

/** On the disk that holds the gateways' data. */
async function measureFsync(): Promise<number> {
  const folder = await scratchFolder();
  const file = openSync(join(folder, 'log'), 'a');
  const times = Array.from({ length: 200 }, () => {
    const startedAt = performance.now();
    writeSync(file, Buffer.alloc(1024));
    fdatasyncSync(file);
    return performance.now() - startedAt;
  });
  closeSync(file);
  rmSync(folder, { recursive: true });
  return quantile(times, 0.5);
}
