import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';

const TICK_MS = 1000 / Number(execFileSync('getconf', ['CLK_TCK']));
const PAGE_BYTES = Number(execFileSync('getconf', ['PAGESIZE']));

/** CPU used so far and resident memory, of a process and all its descendants. Reads Linux's /proc. */
export function usageOfTree(root: number): { cpuMs: number; residentBytes: number } {
  const all = readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap(statOf);
  const tree = all.filter(({ pid }) => pid === root);
  for (const member of tree) tree.push(...all.filter(({ parent }) => parent === member.pid));
  return {
    cpuMs: tree.reduce((sum, { ticks }) => sum + ticks, 0) * TICK_MS,
    residentBytes: tree.reduce((sum, { pages }) => sum + pages, 0) * PAGE_BYTES,
  };
}

export function residentBytesOf(pid: number): number {
  return (statOf(String(pid))[0]?.pages ?? NaN) * PAGE_BYTES;
}

export function parentOf(pid: number): number {
  return statOf(String(pid))[0]?.parent ?? NaN;
}

function statOf(pid: string): { pid: number; parent: number; ticks: number; pages: number }[] {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return [
      {
        pid: Number(pid),
        parent: Number(fields[1]),
        // Its own, and those of its children that have ended.
        ticks: fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks), 0),
        pages: Number(fields[21]),
      },
    ];
  } catch {
    // It ended while we were looking.
    return [];
  }
}
