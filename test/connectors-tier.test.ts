import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { BIN, runCli, scratchFolder, writeFiles } from '#libs/testkit';

const SOURCE = 'https://vendor.example/api';
let cwd;

beforeEach(async () => (cwd = await scratchFolder()));
afterEach(() => rm(cwd, { recursive: true }));

const tier = (args, input) => runCli(['connectors', 'tier', ...args], { cwd, input });

it('asks in order, takes piped answers, and adds to what people wrote', async () => {
  await writeFiles(cwd, { 'connectors/wiki/CONNECTOR.md': '# Wiki\n\nOur notes.\n' });
  const { code, stdout, stderr } = await tier(
    ['wiki', '--reason', 'Long tail.'],
    `\uFEFFn\r\n# why\r\nNo\r\nn\r\nyes\r\n${SOURCE}`,
  );
  expect([code, stdout]).toEqual([0, expect.stringMatching(/^federated: .*\nUse target mcp_remote/)]);
  expect(stderr).toMatch(/^.*high risk.*\n.*receipt.*\n.*broker.*\n.*remote MCP.*\n.*URLs.*\n$/);
  expect(await readFile(join(cwd, 'connectors/wiki/CONNECTOR.md'), 'utf8')).toMatch(
    /^# Wiki\n\nOur notes\.\n[^]*\*\*federated\*\*[^]*Long tail\.[^]*<https:\/\/vendor\.example\/api>/,
  );
});

it('stops at the risk gate, and records that', async () => {
  const { code, stdout, stderr } = await tier([
    '--risky',
    'yes',
    '--only-third-party',
    'yes',
    '--source',
    SOURCE,
    '--json',
  ]);
  expect([code, stderr, JSON.parse(stdout)]).toEqual([
    1,
    '',
    expect.objectContaining({ tier: 'stop', sources: [SOURCE] }),
  ]);
  expect(await readFile(join(cwd, 'CONNECTOR.md'), 'utf8')).toContain('**stop**');
});

it.each([
  ['n\n', /no answer .* --needs-receipt/],
  ['perhaps\nn\n', /--risky: Answer yes or no/],
  ['y\ny\nthe manual\n', /--source: Give one or more/],
])('writes nothing after %j', async (input, cause) => {
  expect(await tier([], input)).toMatchObject({ code: 2, stderr: expect.stringMatching(cause) });
  expect(existsSync(join(cwd, 'CONNECTOR.md'))).toBe(false);
});

// util-linux's `script` gives the command a terminal. Other systems' takes other flags.
const hasScript = spawnSync('script', ['--version']).stdout?.includes('util-linux');

(hasScript ? it : it.skip)('asks a person again after a blank or unreadable answer', async () => {
  const answers = ['', 'perhaps', 'y', 'n', 'y', SOURCE];
  const child = spawn('script', ['-qec', '"$NODE" "$BIN" connectors tier', '/dev/null'], {
    cwd,
    env: { ...process.env, NODE: process.execPath, BIN },
  });
  let screen = '';
  child.stdout.on('data', (chunk) => {
    if (/\[(y\/n|URLs)\] $/.test((screen += chunk))) child.stdin.write(`${answers.shift()}\n`);
  });
  expect((await once(child, 'close'))[0]).toBe(0);
  expect(screen.match(/Answer yes or no/g)).toHaveLength(2);
  expect(await readFile(join(cwd, 'CONNECTOR.md'), 'utf8')).toContain('**native**');
});
