import { readFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { load } from 'js-yaml5';
import { runCli, scratchFolder, writeFiles } from '#libs/testkit';
import { compileWorkspace, readSources } from '#libs/workspace';
import { callOf, faultsOf } from './openapi-faults.js';
import { prismOperationOf } from './openapi-prism.js';

const TWILIO = [
  '--set',
  `account_sid=AC${'0'.repeat(32)}`,
  '--set',
  'webhook_url=https://gateway.example/hook',
];

/** The workspace that `connectors add` makes of an empty one. */
async function added(pack, args) {
  const dir = await scratchFolder();
  try {
    await writeFiles(dir, {
      'workspace.yaml': `version: 1
workspace: acme
agents: { all: { groups: [${pack}-users], tools: ["*"] } }
people: { lead: { groups: [finance, maintainers, messaging] } }
`,
    });
    const { code, stdout, stderr } = await runCli(['connectors', 'add', pack, '--dir', dir, ...args]);
    expect({ code, said: code === 0 ? '' : stdout + stderr }).toEqual({ code: 0, said: '' });
    return compileWorkspace(await readSources(dir));
  } finally {
    await rm(dir, { recursive: true });
  }
}

describe.each([
  ['stripe', 'stripe.yaml.gz', []],
  ['github', 'github.json.gz', []],
  ['twilio', 'twilio-api-v2010.json.gz', TWILIO],
])('the %s pack', (pack, file, settings) => {
  const path = join(process.env.CORPUS, 'openapi', file);
  let tools;
  beforeAll(async () => void ({ tools } = (await added(pack, settings)).workspace));

  it("makes requests that fit the vendor's document", async () => {
    const text = gunzipSync(readFileSync(path)).toString();
    const root = file.includes('.json') ? JSON.parse(text) : load(text, { json: true });
    const faults = [];
    for (const tool of tools) {
      const resource = await prismOperationOf(root, tool.operation);
      // Prism lets a query parameter pass that the document does not know.
      const known = resource.request.query.map(({ name }) => name);
      const queried = tool.operation.parameters.filter((each) => each.in === 'query');
      expect(known).toEqual(expect.arrayContaining(queried.map(({ name }) => name)));
      for (const density of [0, 1]) {
        const { problems, ...call } = callOf(tool, density);
        const whole = { ...tool, inputSchema: tool.withheld?.schema ?? tool.inputSchema };
        const found = problems ?? (await faultsOf({ ...call, root, resource, tool: whole }));
        faults.push(...found.map((fault) => `${tool.id}: ${fault}`));
      }
    }
    expect(faults).toEqual([]);
  });

  it("has an overlay and a policy that fit the vendor's document", async () => {
    const { workspace, warnings } = await added(pack, [...settings, '--spec', path]);
    expect(warnings.filter(({ message }) => !message.includes('skipped'))).toEqual([]);
    expect(workspace.tools.length).toBeGreaterThan(190);
    const traitsOf = ({ id, destructive, effect, dedupe, operation: { method, path } }) => ({
      id,
      destructive,
      effect,
      dedupe,
      method,
      path,
    });
    expect(workspace.tools.map(traitsOf)).toEqual(expect.arrayContaining(tools.map(traitsOf)));
  });
});
