import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { readdir, readFile, rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Mirror } from '#libs/store';
import { Gateway, scratchFolder, startRemote, testLink } from '#libs/testkit';
import { fixtureTools, NEVER_CALLED } from './fixture.js';
import { entryFor, OUTSIDE } from './outside.js';
import { startShim } from './shim.js';

const REVISIONS = ['2025-11-25', '2026-07-28'];
const SUITE = createRequire(import.meta.url).resolve('@modelcontextprotocol/conformance/dist/index.js');

// The suite imports `globSync`, which came with Node.js 22.
const node = 'globSync' in fs ? process.execPath : process.env.CONFORMANCE_NODE;
if (!node)
  throw new Error('The official suite needs Node.js 22 or later. Set CONFORMANCE_NODE to the path of one.');

/** Its exit code is of no use: it counts the scenarios that are outside, and no warning. */
const runSuite = (...args) =>
  new Promise((resolve) =>
    execFile(node, [SUITE, ...args], { maxBuffer: 2 ** 26 }, (error, stdout, stderr) =>
      resolve(stdout || `${stderr}${error}`),
    ),
  );

const listing = await runSuite('list', '--server');
const scenarios = [...listing.matchAll(/^ +- (\S+) \[(.*)\]$/gm)].map(([, name, tags]) => ({
  name,
  tags: tags.split(','),
}));
if (scenarios.length === 0) throw new Error(`The official suite lists no scenario:\n${listing}`);
const inside = scenarios.filter(({ name }) => !entryFor(name));
const excused = new Set(scenarios.map(({ name }) => entryFor(name)));

let fixture, gateway, shim, results, link;
const tools = fixtureTools(changeList);

/** Publishes a new snapshot as control does. A whole apply can take longer than the suite waits for its notice. */
async function changeList() {
  const home = { workspace: 'acme', partition: 0 };
  const version = Number(await link.run((redis) => redis.hget(link.keys.partition(0, 'heads'), 'acme')));
  const snapshot = JSON.parse(
    await link.run((redis) => redis.get(link.keys.workspace(home, `snapshot:${version}`))),
  );
  snapshot.tools[0].description += ' Changed.';
  await new Mirror(link).putSnapshot(home, version + 1, JSON.stringify(snapshot));
}

function filesOf() {
  const workspace = {
    version: 1,
    workspace: 'acme',
    env: 'test',
    connections: { fixture: { target: 'mcp_remote', url: fixture.url, allow_private: true } },
    agents: { suite: { tools: ['fixture.*'] } },
  };
  return {
    'workspace.yaml': JSON.stringify(workspace),
    'policies/all.cedar': 'permit (principal, action in Action::"call_tool", resource);',
  };
}

beforeAll(async () => {
  fixture = await startRemote({
    era: 'modern',
    tools: [...tools, { name: 'spare', description: 'No scenario asks for it.' }],
  });
  gateway = await Gateway.start({ files: filesOf() });
  link = await testLink({ prefix: gateway.prefix });
  const { key } = await gateway.createKey('suite');
  // Some checks wait only half a second, which a gateway's first call may take.
  expect((await gateway.call(key, 'fixture.spare')).status).toBe(200);
  shim = await startShim(
    gateway.url,
    key,
    'fixture__',
    fixture.options.tools.map(({ name }) => name),
  );
  results = await scratchFolder();
});
afterAll(() =>
  Promise.all([
    shim?.stop(),
    gateway?.stop(),
    fixture?.stop(),
    link?.close(),
    results && rm(results, { recursive: true }),
  ]),
);

describe.each(REVISIONS)('%s', (revision) => {
  const folder = () => join(results, revision);
  beforeAll(() =>
    runSuite(
      'server',
      '--url',
      `${shim.url}/mcp`,
      '--suite',
      'all',
      '--spec-version',
      revision,
      '-o',
      folder(),
    ),
  );

  it.each(inside.filter(({ tags }) => tags.includes(revision)))('passes $name', async ({ name }) => {
    const saved = (await readdir(folder())).find((each) => new RegExp(`^server-${name}-\\d{4}-`).test(each));
    const checks = JSON.parse(await readFile(join(folder(), saved, 'checks.json'), 'utf8'));
    const faults = checks.filter(({ status }) => status === 'FAILURE' || status === 'WARNING');
    for (const { id } of faults) excused.add(entryFor(`${name}:${id}`));
    expect(checks.length).toBeGreaterThan(0);
    expect(faults.filter(({ id }) => !entryFor(`${name}:${id}`))).toEqual([]);
  });
});

it('runs every scenario that is not listed as outside', () => {
  expect(inside.filter(({ tags }) => !tags.some((tag) => REVISIONS.includes(tag)))).toEqual([]);
});

it('lists nothing as outside that the suite lacks, or that docs/mcp.md does not', async () => {
  const page = await readFile(new URL('../../docs/mcp.md', import.meta.url), 'utf8');
  expect(
    Object.keys(OUTSIDE).filter((entry) => !excused.has(entry) || !page.includes(`\`${entry}\``)),
  ).toEqual([]);
});

// Some scenarios would take the gateway's own refusal for an answer.
it('reached each of the tools behind the gateway', () => {
  const reached = fixture.calls.map(({ name }) => name);
  expect(tools.map(({ name }) => name).filter((name) => !reached.includes(name))).toEqual([NEVER_CALLED]);
});
