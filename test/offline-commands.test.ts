import { readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { runCli, scratchFolder, writeFiles } from '#libs/testkit';

let folder;
beforeEach(async () => {
  folder = await scratchFolder();
});
afterEach(() => rm(folder, { recursive: true }));

const cli = (...args) => runCli(args, { cwd: folder });
const read = (path) => readFile(join(folder, path), 'utf8');
const edit = async (path, from, to) => writeFiles(folder, { [path]: (await read(path)).replace(from, to) });

async function json(code, ...args) {
  const result = await cli(...args, '--json');
  expect(result).toMatchObject({ code, stderr: '' });
  return JSON.parse(result.stdout);
}

describe('init', () => {
  it('writes a folder that passes validate and test, with schemas for the editor', async () => {
    const { files } = await json(0, 'init', 'new/acme');
    expect(files).toContain('policies/shop.cedar');
    expect(await read('new/acme/.gitignore')).toContain('.counterfoil');
    for (const [dir, file] of [
      ['new/acme', 'workspace.yaml'],
      ['new/acme/policies', 'shop.test.yaml'],
    ]) {
      const [, schema] = /\$schema=(.*)/.exec(await read(join(dir, file)));
      expect(JSON.parse(await read(join(dir, schema))).required).toContain('version');
    }
    expect(await cli('policy', 'validate', 'new/acme')).toMatchObject({
      code: 0,
      stdout: 'Workspace starter is valid: 2 tools, 2 agents, 4 policies.\n',
    });
    expect(await cli('policy', 'test', 'new/acme')).toMatchObject({
      code: 0,
      stdout: '5 passed, 0 failed.\n',
    });
  });

  it('writes nothing where one of its files exists', async () => {
    await writeFiles(folder, { 'policies/shop.cedar': 'mine' });
    expect(await cli('init')).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining('shop.cedar'),
    });
    expect((await readdir(folder, { recursive: true })).sort()).toEqual(['policies', 'policies/shop.cedar']);
    expect(await read('policies/shop.cedar')).toBe('mine');
  });

  it("keeps a repository's own .gitignore", async () => {
    await writeFiles(folder, { '.gitignore': 'mine' });
    expect((await cli('init')).code).toBe(0);
    expect(await read('.gitignore')).toBe('mine');
  });
});

describe('policy', () => {
  beforeEach(() => cli('init'));

  it.each(['validate', 'test', 'compile'])('%s exits with 1 and a report, or 2 and none', async (verb) => {
    await edit('policies/shop.cedar', 'body.amount', 'body.amuont');
    expect(await json(1, 'policy', verb, '.')).toMatchObject({
      ok: false,
      problems: [{ file: 'policies/shop.cedar', line: 15, message: expect.stringContaining('amuont') }],
    });
    expect(await cli('policy', verb, 'nowhere', '--json')).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining('nowhere'),
    });
    expect(await cli('policy', verb, '--json')).toMatchObject({ code: 2, stdout: '' });
  });

  it("keeps a file's control characters from the terminal", async () => {
    await edit('workspace.yaml', 'createRefund:', '"a\\e[2J\\nb":');
    const { code, stdout } = await cli('policy', 'validate', '.');
    expect(code).toBe(1);
    expect(stdout).toMatch(/^workspace.yaml:16:7: .*"a\\u001b\[2J\\u000ab"\n1 problem.\n$/);
  });

  it('compile gives the snapshot and the Cedar schema', async () => {
    const { snapshot, cedarSchema } = await json(0, 'policy', 'compile', '.');
    expect(snapshot.tools).toMatchObject([
      { id: 'shop.getOrder' },
      { id: 'shop.createRefund', destructive: true },
    ]);
    expect(cedarSchema).toContain('shop.createRefund');
    expect((await cli('policy', 'compile', '.')).stdout.trimEnd()).toBe(cedarSchema.trimEnd());
  });

  it('test names the line of each case that fails', async () => {
    await edit('policies/shop.cedar', '> 5000', '>= 5000');
    await edit('policies/shop.test.yaml', '[large-refunds]', '[support-uses-shop]');
    const { code, stdout } = await cli('policy', 'test', '.');
    expect(code).toBe(1);
    expect(stdout.split('\n')).toEqual([
      expect.stringMatching(
        /^policies\/shop.test.yaml:5:5: .*expected allow, got hold by \["large-refunds"\]/,
      ),
      expect.stringMatching(
        /^policies\/shop.test.yaml:12:5: .*expected hold by \["support-uses-shop"\], got it by/,
      ),
      '3 passed, 2 failed.',
      '',
    ]);
  });

  it('test keeps the digits that a double would lose', async () => {
    await edit('policies/shop.test.yaml', 'amount: 5000', 'amount: 5000.0000000000000001');
    expect((await json(1, 'policy', 'test', '.')).problems).toMatchObject([
      { line: 5, message: expect.stringMatching(/expected allow, got (deny|invalid).*amount/) },
    ]);
  });

  it('test does not let a misspelt tool pass as hidden', async () => {
    await edit('policies/shop.test.yaml', /createRefund(?=\s+expect: hidden)/, 'createRefnd');
    expect((await json(1, 'policy', 'test', '.')).problems).toMatchObject([
      { line: 33, message: expect.stringContaining('did you mean "shop.createRefund"') },
    ]);
  });

  it('test warns where there is nothing to run', async () => {
    await rm(join(folder, 'policies/shop.test.yaml'));
    expect(await json(0, 'policy', 'test', '.')).toMatchObject({
      passed: 0,
      warnings: [{ message: expect.stringContaining('nothing was tested') }],
    });
  });
});

describe('openapi-tools', () => {
  it('prints the whole of a large gzipped spec into a pipe', async () => {
    const responses = { 200: { description: 'ok' } };
    const parameters = [{ name: 'q', in: 'query', schema: { type: 'string' } }];
    const paths = Object.fromEntries(
      Array.from({ length: 2000 }, (_, n) => [
        `/a${n}`,
        { delete: { operationId: `a${n}`, parameters, responses } },
      ]),
    );
    paths['/b'] = { get: { operationId: 'b', parameters: [{ $ref: '#/nowhere' }], responses } };
    const spec = { openapi: '3.1.0', info: { title: 'Big', version: '1' }, paths };
    await writeFiles(folder, { 'big.json.gz': gzipSync(JSON.stringify(spec)) });

    const { tools, ...rest } = await json(0, 'openapi-tools', 'big.json.gz');
    expect(tools).toHaveLength(2000);
    expect(tools[0]).toEqual({
      name: 'a0',
      method: 'DELETE',
      path: '/a0',
      destructive: true,
      inputSchema: expect.any(Object),
    });
    expect(rest).toEqual({
      skipped: [{ method: 'GET', path: '/b', reason: expect.stringContaining('nowhere') }],
    });
    expect((await cli('openapi-tools', 'big.json.gz')).stdout).toMatch(/\n2000 tools, 1 skipped.\n$/);
  });

  it('exits with 1 for a broken spec, and 2 for a missing one', async () => {
    await writeFiles(folder, { 'bad.yaml': 'openapi: 3.1.0\npaths: ]' });
    expect((await json(1, 'openapi-tools', 'bad.yaml')).problems[0]).toMatchObject({
      file: 'bad.yaml',
      line: 2,
    });
    expect(await cli('openapi-tools', 'gone.yaml', '--json')).toMatchObject({ code: 2, stdout: '' });
  });
});
