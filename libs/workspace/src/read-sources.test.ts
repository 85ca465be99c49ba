import { rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { formatProblem } from '#libs/contracts';
import { scratchFolder, writeFiles } from '#libs/testkit';
import { compileWorkspace, readSources } from './index.js';

const SPEC = `openapi: 3.1.0
info: { title: Shop, version: "1" }
paths: { /a: { get: { operationId: getA, responses: { "200": { description: ok } } } } }
`;
const FORBID = '@id("never")\nforbid (principal, action, resource);\n';
const yamlOf = (spec) => `version: 1
workspace: acme
connections:
  shop:
    target: open_api
    base_url: https://shop.example
    spec: ${spec}
`;

let scratch;
let folder;
beforeEach(async () => {
  scratch = await scratchFolder();
  folder = join(scratch, 'acme');
  await writeFiles(folder, { 'workspace.yaml': yamlOf('shop.yaml'), 'shop.yaml': SPEC });
});
afterEach(() => rm(scratch, { recursive: true }));

async function compile(files = {}) {
  await writeFiles(folder, files);
  const sources = await readSources(folder);
  const { workspace, problems } = compileWorkspace(sources);
  return { workspace, problems: problems.map(formatProblem), paths: Object.keys(sources) };
}

it('throws where there is no workspace.yaml', async () => {
  await expect(readSources(scratch)).rejects.toThrow(/workspace.yaml: there is no such file/);
  await expect(readSources(join(scratch, 'nowhere'))).rejects.toThrow(/no such file/);
});

it('reads a gzipped spec outside the folder, by a relative or an absolute path', async () => {
  await writeFiles(scratch, { 'shop.yaml.gz': gzipSync(SPEC) });
  for (const path of ['../shop.yaml.gz', join(scratch, 'shop.yaml.gz')]) {
    const { workspace } = await compile({ 'workspace.yaml': yamlOf(path) });
    expect(workspace.tools.map(({ id }) => id)).toEqual(['shop.getA']);
  }
});

it.each([
  ['gone.yaml', 'there is no such file', undefined],
  ['..', 'it is not a regular file', undefined],
  ['plain.gz', 'not valid gzip', () => SPEC],
  ['short.gz', 'cut short', () => gzipSync(SPEC).subarray(0, 40)],
  ['bomb.gz', 'larger than the limit', () => Buffer.concat(Array(100).fill(gzipSync(Buffer.alloc(2 ** 20))))],
  ['wide.yaml', 'not UTF-8', () => Buffer.from(`\uFEFF${SPEC}`, 'utf16le')],
])('reports the spec %s at its line: %s', async (spec, cause, content) => {
  const { problems } = await compile({
    'workspace.yaml': yamlOf(spec),
    ...(content && { [spec]: content() }),
  });
  expect(problems).toEqual([expect.stringMatching(new RegExp(`^workspace.yaml:7:11: .*${cause}`))]);
});

it('leaves out editor droppings and notes', async () => {
  const ignored = [
    'a.cedar~',
    '.a.cedar.swp',
    '#a.cedar#',
    '._a.cedar',
    'a.cedar.orig',
    '..data/a.cedar',
    'README.md',
  ];
  await writeFiles(folder, Object.fromEntries(ignored.map((name) => [`policies/${name}`, FORBID])));
  await symlink('me@host.1', join(folder, 'policies/.#a.cedar'));
  const { workspace, paths } = await compile({
    'policies/A.CEDAR': FORBID,
    'policies/.DS_Store': Buffer.from([0, 0xff]),
    'policies/notes.txt': 'We forbid (most) refunds.',
  });
  expect(paths).toEqual(['workspace.yaml', 'shop.yaml', 'policies/A.CEDAR']);
  expect(workspace.policies.map(({ id }) => id)).toEqual(['never']);
});

it.each([
  'policies/team/a.cedar',
  'policies/team/a.test.yaml',
  'policies/a.cedar.txt',
  'policies/a.ceder',
  'policies/refunds',
  'a.cedar',
])('does not lose %s in silence', async (path) => {
  expect((await compile({ [path]: FORBID })).problems).toEqual([
    expect.stringContaining(`${path}:1:1: would be left out`),
  ]);
});

it('reports a policy that cannot be read, and one behind a linked folder', async () => {
  await writeFiles(scratch, {
    'team/a.cedar': FORBID,
    'acme/policies/latin.cedar': Buffer.from('// é\n', 'latin1'),
  });
  await symlink('nowhere', join(folder, 'policies/dangling.cedar'));
  await symlink(join(scratch, 'team'), join(folder, 'policies/team'));
  expect((await compile()).problems).toEqual([
    'policies/dangling.cedar:1:1: cannot be read: there is no such file',
    'policies/latin.cedar:1:1: cannot be read: it is not UTF-8 text; save it as UTF-8',
    expect.stringContaining('policies/team/a.cedar:1:1: would be left out'),
  ]);
});
