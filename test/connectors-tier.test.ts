import { existsSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { runCli, scratchFolder, writeFiles } from '#libs/testkit';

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
