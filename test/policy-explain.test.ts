import { rm } from 'node:fs/promises';
import { runCli, scratchFolder, writeFiles } from '#libs/testkit';

const REFUND = ['policy', 'explain', 'fixtures/starter', '--agent', 'support', '--tool', 'shop.createRefund'];

it('shows the starter holding a refund with no amount', async () => {
  expect(await runCli([...REFUND, '--arguments', '{"body": {"order_id": "o1"}}'])).toEqual({
    code: 0,
    stderr: '',
    stdout: `Held by large-refunds, for approval from finance.

POLICY             EFFECT                           RESULT
support-uses-shop  permit                           matches
large-refunds      forbid, unless finance approves  matches

No limit counts it.
`,
  });
});

it('reads arguments from a file or stdin, digit for digit', async () => {
  const folder = await scratchFolder();
  await writeFiles(folder, { 'a.json': '\uFEFF{"body": {"order_id": "o1",\r\n"amount": 5000}}\r\n' });
  const filed = await runCli([...REFUND, '--json', '--arguments', `@${folder}/a.json`]);
  await rm(folder, { recursive: true });
  expect(JSON.parse(filed.stdout)).toMatchObject({ ok: true, decision: 'allow' });
  const input = '{"body": {"order_id": "o1", "amount": 5000.0000000000000001}}';
  expect((await runCli([...REFUND, '--arguments', '-'], { input })).stdout).toMatch(
    /^(Invalid|Denied)\..*amount/,
  );
});

it.each([
  [['--arguments', '{'], 'as JSON'],
  [['--arguments', '[]'], 'JSON object'],
  [['--arguments', '@nowhere.json'], 'nowhere.json'],
  [['--agent', 'suport'], 'Did you mean `support`'],
])('exits with 2 for %j', async (more, cause) => {
  expect(await runCli([...REFUND, '--json', ...more])).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining(cause),
  });
});
