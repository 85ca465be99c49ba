// Checks that an installed program serves the console, with every file that its page names.
// Usage: node scripts/check-console.js PROGRAM
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';

const demo = spawn(process.argv[2] ?? '', ['demo', '--port', '0', '--admin-port', '0'], {
  stdio: ['ignore', 'pipe', 'inherit'],
});
const closed = once(demo, 'close');
try {
  let link;
  for await (const line of createInterface(demo.stdout))
    if ((link = /http:\S+#link=\S+/.exec(line)?.[0])) break;
  assert(link, 'the demo printed no link to the console');
  const page = await (await fetch(link)).text();
  const files = [...page.matchAll(/\b(?:src|href)="([^"]+)"/g)].map(([, path]) => new URL(path ?? '', link));
  assert(files.length > 0, `the console is not in the package: ${page}`);
  for (const file of files) assert((await fetch(file)).ok, `${file.pathname} is not in the package`);
} finally {
  demo.stdout.resume();
  demo.kill();
  await closed;
}
