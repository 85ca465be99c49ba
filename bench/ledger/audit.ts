import assert from 'node:assert/strict';
import { readFile, stat } from 'node:fs/promises';
import { Gateway, runCli } from '#libs/testkit';
import { VENDOR_TOKEN, workspaceFiles } from '../workload.js';
import { KEYS } from './filled.js';

const REPORT_PEAK = new URL('report-peak.js', import.meta.url).href;

export interface Cost {
  seconds: number;
  peakMb: number;
}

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
    exporting = await measured(['export', '--dir', gateway.folder, '--output', file]);
    const status = await readFile(`/proc/${String(gateway.pids.control)}/status`, 'utf8');
    control = { seconds: exporting.seconds, peakMb: megabytes(/VmHWM:\s*(\d+)/.exec(status)?.[1]) };
  } finally {
    await gateway.stop();
  }
  const verifying = await measured(['verify', file, '--key', vkey, '--json']);
  assert((JSON.parse(verifying.stdout) as { size: number }).size >= sizeMin, 'the export lacks entries');
  return { control, exporting, verifying, fileMb: (await stat(file)).size / 1e6 };
}

async function measured(args: string[]): Promise<Cost & { stdout: string }> {
  const startedAt = performance.now();
  const { code, stdout, stderr } = await runCli(['receipts', ...args], {
    env: { NODE_OPTIONS: `--import ${REPORT_PEAK}` },
  });
  assert.equal(code, 0, stdout + stderr);
  return {
    stdout,
    seconds: (performance.now() - startedAt) / 1000,
    peakMb: megabytes(/peak (\d+)/.exec(stderr)?.[1]),
  };
}

function megabytes(kibibytes: string | undefined): number {
  assert(kibibytes !== undefined);
  return (Number(kibibytes) * 1024) / 1e6;
}
