import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { Client as OlderClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as OlderTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { Gateway, runCli, Vendor } from '#libs/testkit';

const documentOf = (name) => gunzipSync(readFileSync(join(process.env.CORPUS, 'openapi', name)));
const info = { name: 'corpus', version: '1' };

const CLIENTS = [
  ['1.x', () => new OlderClient(info), OlderTransport],
  ['2.x', () => new Client(info, { versionNegotiation: { mode: 'auto' } }), StreamableHTTPClientTransport],
];

const CALLS = [
  [
    'pets.getPetById',
    { path: { petId: 7 } },
    { method: 'GET', url: '/pets/pet/7', headers: { api_key: 'the-petstore-key' } },
  ],
  [
    'pets.addPet',
    { body: { name: 'Rex', photoUrls: [] } },
    { method: 'POST', url: '/pets/pet', body: '{"name":"Rex","photoUrls":[]}' },
  ],
  ['pets.deletePet', { path: { petId: 7 } }, { method: 'DELETE', url: '/pets/pet/7' }],
  [
    'github.issues/list-for-repo',
    { path: { owner: 'acme', repo: 'a b' }, query: { state: 'open', per_page: 5 } },
    {
      method: 'GET',
      url: '/repos/acme/a%20b/issues?state=open&per_page=5',
      headers: { authorization: 'Bearer the-github-token' },
    },
  ],
  [
    'github.issues/create',
    { path: { owner: 'acme', repo: 'site' }, body: { title: 'Broken link' } },
    { method: 'POST', url: '/repos/acme/site/issues', body: '{"title":"Broken link"}' },
  ],
];

describe.each([
  ['up', false],
  ['up --split', true],
])('%s', (_name, split) => {
  let vendor, gateway, key, imported;

  beforeAll(async () => {
    vendor = await Vendor.start();
    const files = {
      'petstore.yaml': documentOf('swagger-petstore.yaml.gz'),
      'github.json': documentOf('github.json.gz'),
      'policies/all.cedar':
        'permit (principal in Group::"developers", action in Action::"call_tool", resource);',
      'workspace.yaml': `version: 1
workspace: acme
env: prod
connections:
  pets: { target: open_api, base_url: "${vendor.url}/pets", spec: petstore.yaml, allow_private: true, auth: { scheme: header, name: api_key, secret: PETS_KEY } }
  github: { target: open_api, base_url: "${vendor.url}", spec: github.json, allow_private: true, auth: { scheme: bearer, secret: GITHUB_KEY } }
agents:
  developer: { groups: [developers], tools: ["*"] }
`,
    };
    gateway = await Gateway.start({
      files,
      split,
      env: { REDIS_URL: undefined, PETS_KEY: 'the-petstore-key', GITHUB_KEY: 'the-github-token' },
    });
    ({ key } = await gateway.createKey('developer'));
    const idsOf = async (connection, spec) =>
      JSON.parse((await runCli(['openapi-tools', join(gateway.folder, spec), '--json'])).stdout).tools.map(
        ({ name }) => `${connection}.${name}`,
      );
    imported = [...(await idsOf('pets', 'petstore.yaml')), ...(await idsOf('github', 'github.json'))];
  }, 180_000);
  afterAll(() => Promise.all([gateway?.stop(), vendor.stop()]));

  test.each(CLIENTS)(
    'the SDK %s client lists and calls the tools of Petstore and GitHub',
    async (_version, create, Transport) => {
      const client = create();
      await client.connect(
        new Transport(new URL('/mcp', gateway.url), {
          requestInit: { headers: { authorization: `Bearer ${key}` } },
        }),
      );
      const names = new Map();
      let cursor;
      do {
        const page = await client.listTools(cursor === undefined ? undefined : { cursor });
        for (const { name, _meta } of page.tools) names.set(_meta['counterfoil/id'], name);
        cursor = page.nextCursor;
      } while (cursor !== undefined);
      expect([...names.keys()].sort()).toEqual(['get_receipt', ...imported].sort());
      expect(names.size).toBeGreaterThan(880);

      for (const [id, args, request] of CALLS) {
        const result = await client.callTool({ name: names.get(id), arguments: args });
        expect(vendor.seen.at(-1)).toMatchObject(request);
        expect(result.structuredContent.url).toBe(request.url);
        const receiptId = result._meta['counterfoil/receipt'].id;
        expect(await gateway.entries()).toContainEqual(
          expect.objectContaining({ receiptId, tool: id, outcome: 'succeeded' }),
        );
      }
      await client.close();
    },
  );
});
