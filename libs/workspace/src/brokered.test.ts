import { formatProblem } from '#libs/contracts';
import { shopFiles } from '../../../test/support/shop.js';
import { compileWorkspace } from './index.js';

const NANGO = {
  target: 'catalog_remote',
  broker_ref: '{ broker: nango, workspace: acme, integration: shop, account: a1 }',
  auth: '{ secret: BROKER_KEY }',
  spec: 'shop.json',
  request_id: '{ header: Shop-Id, probe: /me }',
};
const COMPOSIO = {
  target: 'catalog_remote',
  broker_ref: '{ broker: composio, workspace: acme, toolkit: notes, version: "20260901_00", account: ca_1 }',
  auth: '{ secret: BROKER_KEY }',
  operations: '["*"]',
};
const OWN_SERVER = {
  target: 'open_api',
  custody: 'federated',
  base_url: 'https://own.example',
  spec: 'shop.json',
};

const lockOf = (lines) => `version: 1\ntools:\n  - name: READ\n    ${lines.join('\n    ')}\n`;
const READ = ['treat_as: read', 'input_schema: { type: object }'];

/** The connection's first key is on line 6. */
function compile(keys, lock = READ) {
  const lines = Object.entries(keys).flatMap(([key, value]) => (value ? `    ${key}: ${value}\n` : []));
  const { workspace, problems } = compileWorkspace({
    'shop.json': shopFiles('')['shop.json'],
    'shop.lock.yaml': lockOf(lock),
    'policies/all.cedar': 'permit (principal, action, resource);',
    'workspace.yaml': `version: 1\nworkspace: acme\nenv: test\nconnections:\n  shop:\n${lines.join('')}`,
  });
  return { workspace, problems: problems.map(formatProblem) };
}
const withRef = (keys, from, to) => ({ ...keys, broker_ref: keys.broker_ref.replace(from, to) });

test.each([
  [NANGO, 'https://api.nango.dev', { scheme: 'bearer' }],
  [COMPOSIO, 'https://backend.composio.dev/api/v3.1', { scheme: 'header', name: 'x-api-key' }],
  [
    { ...OWN_SERVER, auth: '{ scheme: bearer, secret: BROKER_KEY }' },
    'https://own.example',
    { scheme: 'bearer' },
  ],
])('%j is federated', (keys, baseUrl, auth) => {
  const { workspace, problems } = compile(keys);
  expect(problems).toEqual([]);
  expect(workspace.connections[0]).toMatchObject({
    tier: 'federated',
    baseUrl,
    auth: { ...auth, secret: 'BROKER_KEY' },
  });
});

const readback = 'readback: { tool: getOrder }';

test.each([
  [/:5:3: .*broker_ref: is missing/, { ...NANGO, broker_ref: undefined }],
  [/:7:\d+: .*did you mean "nango"/, withRef(NANGO, 'nango', 'nangoo')],
  [/:7:\d+: .*is not this workspace/, withRef(NANGO, 'acme', 'globex')],
  [/:7:\d+: .*would be pooled/, withRef(NANGO, 'a1', '"a-{agent}"')],
  [/:7:\d+: .*pin a version/, withRef(COMPOSIO, '20260901_00', 'latest')],
  [/:7:\d+: .*accounts that an argument picks/, withRef(COMPOSIO, 'notes', 'composio')],
  [/:8:\d+: .*name of an environment variable/, { ...NANGO, auth: '{ secret: "KEY_{agent}" }' }],
  [/:11:\d+: .*can only be federated/, { ...NANGO, custody: 'gateway' }],
  [/:11:\d+: .*high risk cannot be federated/, { ...NANGO, risk: 'high' }],
  [/:10:\d+: .*high risk cannot be federated/, { ...OWN_SERVER, risk: 'high' }],
  [/:11:\d+: .*steers Nango/, { ...NANGO, headers: '{ Base-Url-Override: x }' }],
  [/:11:\d+: .*steers Nango/, { ...NANGO, allow_headers: '[Connection-Id]' }],
  [/:11:\d+: .*expected a path/, { ...NANGO, base_path: '/../connections' }],
  [/request_id: is missing/, { ...NANGO, request_id: undefined }],
  [/would show nothing/, { ...NANGO, request_id: '{ header: Content-Type, probe: /me }' }],
  [/"spec" is for Nango/, { ...COMPOSIO, spec: 'shop.json' }],
  [/operations: is missing/, { ...COMPOSIO, operations: undefined }],
  [
    /never verify a federated call; use "attested_when"/,
    { ...NANGO, tools: `{ createRefund: { effect: { ${readback}, verified_when: readback.body.ok } } }` },
  ],
  [/nobody would attest/, { ...OWN_SERVER, tools: `{ createRefund: { effect: { ${readback} } } }` }],
  [
    /only for a federated/,
    {
      ...OWN_SERVER,
      custody: 'gateway',
      tools: `{ createRefund: { effect: { ${readback}, attested_when: readback.body.ok } } }`,
    },
  ],
])('refuses: %s', (cause, keys) => {
  expect(compile(keys).problems).toEqual([expect.stringMatching(cause)]);
});

test("a native tool's effect is refused with what to write, and is then taken", () => {
  const effect = (conditions) =>
    compile({ ...NANGO, tools: `{ createRefund: { effect: { ${readback}, ${conditions} } } }` });
  expect(effect('verified_when: readback.body.ok, contradicted_when: readback.body.lost').problems).toEqual([
    expect.stringMatching(/verified_when: .*use "attested_when"/),
    expect.stringMatching(/contradicted_when: .*never contradict a federated call/),
  ]);
  expect(effect('attested_when: readback.body.ok').problems).toEqual([]);
});

test.each([
  [/for reads only/, ['treat_as: destructive', READ[1]], {}],
  [/for reads only/, ['treat_as: write', READ[1]], {}],
  [/for reads only/, READ, { tools: '{ READ: { destructive: true } }' }],
  [
    /with no override/,
    [...READ, 'annotations: { destructiveHint: true }'],
    { tools: '{ READ: { read_only: true } }' },
  ],
  [/with no override/, [...READ, 'annotations: { readOnlyHint: false }'], {}],
  [/could pick the account/, [READ[0], 'input_schema: { properties: { connected_account_id: {} } }'], {}],
])('a tool at Composio is refused, whatever is decided: %s %j', (cause, lock, more) => {
  const decisions = '[{ tool: READ, by: ops, why: We accept it. }]';
  expect(compile({ ...COMPOSIO, decisions, ...more }, lock).problems).toEqual([expect.stringMatching(cause)]);
});
