import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { BIN, cleanEnvironment, eventually, freePort, scratchFolder } from '#libs/testkit';

const STEP = /^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```)?/gms;
const STAYS_UP = /counterfoil up|node shop\.mjs/;

let scratch;
const terminals = [];

beforeAll(async () => void (scratch = await scratchFolder()));
afterAll(async () => {
  for (const { child, closed } of terminals) {
    if (child.exitCode === null) process.kill(-child.pid, 'SIGINT');
    await closed;
  }
  await rm(scratch, { recursive: true });
});

/** In the guide's output, "…" stands for any text on one line, and spaces may stretch. */
function patternOf(shown) {
  const escaped = shown.trim().replace(/[.*+?^${}()|[\]\\]/g, '\\$&');
  return new RegExp(escaped.replaceAll('…', '.*').replace(/ +/g, ' +'));
}

test('the commands of docs/guide.md, run from an empty folder, print what it shows', async () => {
  const [shop, edge] = [await freePort(), await freePort()];
  const guide = (await readFile('docs/guide.md', 'utf8'))
    .replaceAll(/\b9000\b/g, shop)
    .replaceAll(':8080', `:${edge}`)
    .replace(/counterfoil up \.$/m, `$& --port ${edge} --admin-port 0`);
  await writeFile(join(scratch, 'counterfoil'), `#!/bin/sh\nexec "${process.execPath}" "${BIN}" "$@"\n`, {
    mode: 0o755,
  });
  const state = join(scratch, 'shell');
  await writeFile(state, 'mkdir empty; export PWD="$PWD/empty"');
  const options = { cwd: scratch, env: { ...cleanEnvironment(), PATH: `${scratch}:${process.env.PATH}` } };
  const resume = `set -e; . "${state}"; cd "$PWD"`;

  const steps = [...guide.matchAll(STEP)];
  let approvalId;
  for (const [, commands, shown = ''] of steps) {
    const script = `${resume}\n${commands.replaceAll('apr_…', approvalId)}`;
    if (STAYS_UP.test(commands)) {
      const child = spawn('sh', ['-c', script], { ...options, detached: true });
      const terminal = { child, closed: once(child, 'close'), printed: '' };
      terminals.push(terminal);
      for (const stream of [child.stdout, child.stderr])
        stream.on('data', (chunk) => (terminal.printed += chunk));
      await eventually(() => expect(terminal.printed).toMatch(patternOf(shown)), 90_000);
    } else {
      const { stdout } = await promisify(execFile)(
        'sh',
        ['-c', `${script}\nexport -p > "${state}"`],
        options,
      );
      expect(stdout).toMatch(patternOf(shown));
      approvalId = /apr_[0-9a-f]{32}/.exec(stdout)?.[0] ?? approvalId;
    }
  }
  // What the shop itself saw: the small refund and the approved one, each once.
  expect(terminals[0].printed.match(/^refunded .*/gm)).toEqual([
    'refunded 1200 of ord_1',
    'refunded 195000 of ord_2',
  ]);
}, 240_000);
