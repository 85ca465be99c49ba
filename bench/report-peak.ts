import { readFileSync, writeSync } from 'node:fs';

// Not resourceUsage(): on Linux its peak starts from that of the parent.
process.on('exit', () =>
  writeSync(2, `peak ${/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))?.[1] ?? ''}\n`),
);
