import assert from 'node:assert/strict';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { compare, type Part } from './compare.js';
import type { Target } from './load.js';
import { type Gateway, startGateway, startPeer, type Subject } from './subjects.js';
import { mcpCall, TOOLS } from './workload.js';

const FLOOR = 0.3;

export const toolCalls: Part = async (setting) => {
  const { vendorUrl } = setting;
  const [up, split] = [await startGateway(vendorUrl, []), await startGateway(vendorUrl, ['--split'])];
  const receipts = new Map([up, split].map((gateway) => [gateway, new Set<string>()]));
  const plain = (subject: Subject): Target => ({ subject, request: (n) => mcpCall(TOOLS.plain, 'none', n) });
  const governed = (gateway: Gateway, tool: string): Target => ({
    subject: gateway,
    request: (n) => mcpCall(tool, gateway.key, n),
    accepts(body) {
      const [id, ids] = [/rcpt_[0-9a-f]{32}/.exec(body)?.[0], receipts.get(gateway)];
      if (!id || !ids || ids.has(id)) return false;
      ids.add(id);
      return true;
    },
  });
  const targets = {
    'bare proxy': plain(await startPeer('bare-proxy', vendorUrl)),
    'SDK proxy': plain(await startPeer('sdk-proxy', vendorUrl)),
    up: governed(up, TOOLS.plain),
    'up, destructive': governed(up, TOOLS.destructive),
    'up --split': governed(split, TOOLS.plain),
  };
  const shares = await compare('MCP tools/call', targets, 'SDK proxy', setting);
  for (const [gateway, ids] of receipts) await checkReceipts(gateway, ids);
  const count = [...receipts.values()].reduce((sum, ids) => sum + ids.size, 0);
  console.log(`Every answer was a success, and all ${count} receipts are in their ledgers.`);
  return shares.up < FLOOR
    ? `up is below its floor of ${FLOOR} times the SDK proxy's throughput.`
    : undefined;
};

async function checkReceipts(gateway: Gateway, ids: Set<string>): Promise<void> {
  const { body } = await gateway.admin('ledger/export');
  assert(body);
  const missing = new Set(ids);
  for await (const line of createInterface(Readable.fromWeb(body))) {
    const { leaf = '{}' } = JSON.parse(line) as { leaf?: string };
    const { receiptId = '', outcome } = JSON.parse(leaf) as { receiptId?: string; outcome?: string };
    if (outcome === 'succeeded') missing.delete(receiptId);
  }
  assert.equal(missing.size, 0, 'answered calls are missing from the ledger');
}
