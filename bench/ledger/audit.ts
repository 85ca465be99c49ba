import assert from 'node:assert/strict';
import { stat, writeFile } from 'node:fs/promises';
import { Gateway } from '#libs/testkit';
import { type Cost, measured, peakMbOf } from '../cost.js';
import { VENDOR_TOKEN, workspaceFiles } from '../workload.js';
import { KEYS } from './filled.js';

/** Exports through a running control and verifies the file, both with the real command line. */
export async function exportAndVerify(
  databaseUrl: string,
  file: string,
  sizeMin: number,
): Promise<{ control: Cost; exporting: Cost; verifying: Cost; fileMb: number }> {
  const gateway = await Gateway.start({
    // No call is made, so no vendor listens.
    files: workspaceFiles('http://127.0.0.1:9000'),
    env: { ...KEYS, DATABASE_URL: databaseUrl, REDIS_URL: undefined, SHOP_TOKEN: VENDOR_TOKEN },
    split: true,
  });
  let vkey: string, exporting: Cost, control: Cost;
  try {
    ({ vkey } = (await gateway.admin('GET', '/ledger/key')).body as { vkey: string });
    // Forgets the peak of compiling the workspace at start, which is no part of an export.
    await writeFile(`/proc/${String(gateway.pids.control)}/clear_refs`, '5');
    exporting = await measured(['receipts', 'export', '--dir', gateway.folder, '--output', file]);
    control = { seconds: exporting.seconds, peakMb: await peakMbOf(gateway.pids.control) };
  } finally {
    await gateway.stop();
  }
  const verifying = await measured(['receipts', 'verify', file, '--key', vkey, '--json']);
  assert((JSON.parse(verifying.stdout) as { size: number }).size >= sizeMin, 'the export lacks entries');
  return { control, exporting, verifying, fileMb: (await stat(file)).size / 1e6 };
}
