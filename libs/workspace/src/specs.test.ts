import { rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { argumentProblems } from '#libs/arguments';
import { formatProblem } from '#libs/contracts';
import { scratchFolder, writeFiles } from '#libs/testkit';
import { compileWorkspace, readSources } from './index.js';

const workspaceOf = (spec, more = '') => `version: 1
workspace: acme
connections:
  shop:
    target: open_api
    base_url: https://shop.example
    spec: ${spec}
${more.replace(/^/gm, '    ')}
`;
const takingRef = ($ref) =>
  JSON.stringify({
    openapi: '3.1.0',
    paths: {
      '/a': { get: { operationId: 'plain' } },
      '/b': {
        post: { operationId: 'b', requestBody: { content: { 'application/json': { schema: { $ref } } } } },
      },
    },
  });
const SECRET = '{ "enum": ["CANARY"] }';

let scratch;
beforeEach(async () => (scratch = await scratchFolder()));
afterEach(() => rm(scratch, { recursive: true }));

async function compile(files, spec = 'api/main.yaml', more = '') {
  await writeFiles(scratch, { 'acme/workspace.yaml': workspaceOf(spec, more), ...files });
  const sources = await readSources(join(scratch, 'acme'));
  // As control does, with nothing but the text that was sent.
  const { workspace, problems } = compileWorkspace(JSON.parse(JSON.stringify(sources)));
  return { sources, tools: workspace?.tools, workspace, problems: problems.map(formatProblem) };
}

describe('a spec in several files', () => {
  it('follows references from each file, to any part, and round a circle', async () => {
    const { tools, sources } = await compile({
      'acme/api/main.yaml': `openapi: 3.0.3
paths: { $ref: paths/index.yaml }
components:
  parameters: { Id: { name: id, in: path, schema: { type: integer } } }
  schemas: { $ref: ../common/index.json }`,
      'acme/api/paths/index.yaml': `/vans/{id}: { $ref: './van item.yaml' }`,
      'acme/api/paths/van item.yaml': `\uFEFFparameters: [$ref: '../main.yaml#/components/parameters/Id']\r\nput:\r\n  $ref: >-\r\n    put%20van.yml\r\n`,
      'acme/api/paths/put van.yml': `operationId: putVan
requestBody: { content: { application/json: { schema: { $ref: '../main.yaml#/components/schemas/Van' } } } }`,
      'acme/common/index.json': '{ "Van": { "$ref": "van.yaml#/Van" } }',
      'acme/common/van.yaml': `Van: { properties: { top: { $ref: '#/Top' }, tows: { $ref: 'index.json#/Van' } } }
Top: { maximum: 5 }`,
      'acme/common/unused.yaml': '{}',
    });
    expect(Object.keys(sources)).toHaveLength(7);
    expect(argumentProblems(tools[0], { path: { id: 'a' }, body: { tows: { tows: { top: 6 } } } })).toEqual([
      'path.id must be an integer, not a string',
      'body.tows.tows.top must be at most 5',
    ]);
  });

  it('lets a spec outside the folder refer only into its own', async () => {
    const files = (ref) => ({ 'v/main.json': takingRef(ref), 'v/b.json': '{}', 'b.json': SECRET });
    expect((await compile(files('b.json'), '../v/main.json')).tools).toHaveLength(2);
    expect((await compile(files('../b.json'), join(scratch, 'v/main.json'))).tools).toHaveLength(1);
  });

  it.each([
    ['../../outside.json', 'it is outside the folder'],
    ['..%2F..%2Foutside.json', 'it is outside the folder'],
    ['..\\..\\outside.json', 'it is outside the folder'],
    ['SCRATCH/outside.json', 'is not a relative path'],
    ['file://SCRATCH/outside.json', 'is not a relative path'],
    ['../.counterfoil/keys.json', 'hidden'],
    ['token.txt', 'does not end in .yaml'],
    ['../workspace.yaml', "the workspace's own"],
    ['out.json', 'it is a link to another file, and that one is outside'],
    ['up/outside.json', 'it is a link to another file, and that one is outside'],
    ['keys.json', 'it is a link to another file, and that one is hidden'],
    ['gone.json', 'there is no such file'],
    ['broken.yaml', 'api/broken.yaml:2:4: invalid YAML'],
  ])('%s costs only its own operation: %s', async (ref, cause) => {
    await writeFiles(scratch, {
      'outside.json': SECRET,
      'acme/.counterfoil/keys.json': SECRET,
      'acme/api/token.txt': SECRET,
      'acme/api/broken.yaml': 'a: 1\nb: ]',
      'acme/api/main.yaml': takingRef(ref.replace('SCRATCH', scratch)),
    });
    await symlink('../../outside.json', join(scratch, 'acme/api/out.json'));
    await symlink('../..', join(scratch, 'acme/api/up'));
    await symlink('../.counterfoil/keys.json', join(scratch, 'acme/api/keys.json'));
    const { tools, sources } = await compile({});
    expect(tools.map(({ id }) => id)).toEqual(['shop.plain']);
    expect(JSON.stringify(sources)).not.toContain('CANARY');
    const { problems } = await compile({}, undefined, 'tools: { b: { destructive: true } }');
    expect(problems).toEqual([expect.stringContaining(cause)]);
  });

  it('stops reading at its limit', async () => {
    const link = (at) => `$ref: f${at + 1}.yaml\n# ${'x'.repeat(12 * 2 ** 20)}`;
    const files = Object.fromEntries([0, 1, 2, 3].map((at) => [`acme/api/f${at}.yaml`, link(at)]));
    await writeFiles(scratch, {
      ...files,
      'acme/api/main.yaml': takingRef('f0.yaml'),
      'acme/workspace.yaml': workspaceOf('api/main.yaml'),
    });
    const sources = await readSources(join(scratch, 'acme'));
    expect(Object.keys(sources).slice(2)).toEqual(['api/f0.yaml', 'api/f1.yaml', 'unreadable://api/f2.yaml']);
    expect(sources['unreadable://api/f2.yaml']).toContain('32 MiB');
  });
});

describe('hosts', () => {
  const withHosts = (hosts) =>
    compile({ 'acme/api/main.yaml': takingRef('#/x') }, undefined, `hosts: ${JSON.stringify(hosts)}`);

  it('are compiled to origins', async () => {
    const { workspace } = await withHosts(['Files.Example.com:443', '*.example.com', 'http://[::1]:81/']);
    expect(workspace.connections[0].hosts).toEqual([
      'https://files.example.com',
      'https://*.example.com',
      'http://[::1]:81',
    ]);
  });

  it.each(['*', '*.com', '%2A.com', 'a.*.com', '*.0.0.1', 'a.com/v1', 'me:pw@a.com', 'ftp://a.com', ''])(
    'do not take %j',
    async (host) => {
      expect((await withHosts([host])).problems).toEqual([
        expect.stringMatching(/^workspace.yaml:8:\d+: .*expected a host/),
      ]);
    },
  );
});
