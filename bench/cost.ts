import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { runCli } from '#libs/testkit';

const REPORT_PEAK = new URL('report-peak.js', import.meta.url).href;

export interface Cost {
  seconds: number;
  peakMb: number;
}

/** Runs the real command line from start to exit. */
export async function measured(
  args: string[],
  env: Record<string, string> = {},
): Promise<Cost & { stdout: string }> {
  const startedAt = performance.now();
  const { code, stdout, stderr } = await runCli(args, {
    env: { ...env, NODE_OPTIONS: `--import ${REPORT_PEAK}` },
  });
  assert.equal(code, 0, stdout + stderr);
  return {
    stdout,
    seconds: (performance.now() - startedAt) / 1000,
    peakMb: megabytes(/peak (\d+)/.exec(stderr)?.[1]),
  };
}

export async function peakMbOf(pid: number | undefined): Promise<number> {
  return megabytes(/VmHWM:\s*(\d+)/.exec(await readFile(`/proc/${String(pid)}/status`, 'utf8'))?.[1]);
}

function megabytes(kibibytes: string | undefined): number {
  assert(kibibytes !== undefined);
  return (Number(kibibytes) * 1024) / 1e6;
}
