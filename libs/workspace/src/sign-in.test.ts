import fc from 'fast-check';
import { formatProblem, Name } from '#libs/contracts';
import { agentOf, agentOfBearer } from '#libs/route';
import { compileWorkspace } from './index.js';

const ISSUER = 'https://login.example.com/';
const HEX = 'a'.repeat(20);
const signIn = (more = '') =>
  `sign_in: { issuer: "${ISSUER}", audience: "https://gw.example.com/mcp", ${more} }\n`;
const template = (name = 'eng', more = '') => `agent_templates: { ${name}: { members: [Eng], ${more} } }\n`;

function compile(yaml, policy = '') {
  const { workspace, problems, warnings } = compileWorkspace({
    'workspace.yaml': `version: 1\nworkspace: acme\n${yaml}\n`,
    'policies/all.cedar': `permit (principal, action, resource);\n${policy}`,
  });
  return { workspace, problems: problems.map(formatProblem), warnings: warnings.map(formatProblem) };
}

test('the issuer is kept as written, and an audience covers the gateway and its MCP endpoint', () => {
  const { workspace } = compile(signIn('admin: { required_scope: admin }'));
  expect(workspace.signIn).toMatchObject({
    issuer: ISSUER,
    keyLifetimeMs: 12 * 3_600_000,
    admin: { audience: { scopes: ['admin'] } },
  });
  expect(workspace.signIn.audience.names).toEqual(
    ['/mcp', '', '/'].map((end) => `https://gw.example.com${end}`),
  );
});

test("policies may name a template's groups and agents, and the issuer's approvers", () => {
  const { problems, warnings } = compile(
    signIn('admin: { audience: admin, approvers: { finance: [Finance] } }') +
      template('eng', 'groups: [eng]'),
    `@approvers("finance") forbid (principal in Group::"eng", action, resource) unless { context.approved };
forbid (principal == Agent::"eng-${HEX}", action, resource);
forbid (principal == Agent::"eng", action, resource);`,
  );
  expect([problems, warnings]).toEqual([[], [expect.stringContaining('There is no agent `eng`')]]);
});

test.each([
  ['sign_in: { issuer: "http://login.example.com", audience: a }', 'sign_in.issuer: must be https://'],
  [
    'sign_in: { issuer: login.example.com, audience: a }',
    'sign_in.issuer: expected an http:// or https:// URL',
  ],
  [`sign_in: { issuer: "${ISSUER}" }`, 'sign_in.audience: is missing'],
  [signIn('jwks_url: "http://login.example.com/keys?p=1"'), 'sign_in.jwks_url: must be https://'],
  [signIn('algorithms: [HS256]'), 'sign_in.algorithms[0]: expected RS256'],
  [signIn('scopes: ["a b"]'), 'sign_in.scopes[0]: expected one scope'],
  [signIn('admin: { admins: [Platform] }'), 'sign_in.admin: the token that an agent holds would pass'],
  [signIn('admin: { audience: "https://gw.example.com" }'), 'sign_in.admin: the token that an agent holds'],
  [signIn('scopes: [all], admin: { required_scope: all }'), 'sign_in.admin: the token that an agent holds'],
  [signIn('client_id: cli, admin: { audience: cli }'), 'sign_in.client_id: is also an audience'],
  [template(), 'agent_templates: needs "sign_in"'],
  ['agents: { ci: { subjects: [a] } }', 'agents.ci.subjects: needs "sign_in"'],
  [signIn() + template('e'.repeat(44)), 'must be at most 43 characters'],
  [signIn() + template('eng', 'key_budget_usd_month: 1'), 'unknown key'],
  [`${signIn()}${template()}agents: { eng: {} }`, 'belongs to the agent template "eng"'],
  [`${signIn()}${template()}agents: { eng-${HEX}: {} }`, 'belongs to the agent template "eng"'],
  [`${signIn()}agents: { a: { subjects: [s] }, b: { subjects: [s] } }`, 'is also a subject of a'],
  [`${signIn()}people: { a: { subject: s }, b: { subject: s } }`, 'is also the subject of a'],
  [`people: { person-${HEX}: {} }`, 'given to people who sign in'],
])('a mistake is named with its line (%#)', (yaml, cause) => {
  const { problems } = compile(yaml);
  expect(problems).toEqual([expect.stringContaining(cause)]);
  expect(problems[0]).toMatch(/^workspace\.yaml:\d+:\d+/);
});

test("a person's agent has a name that never changes", () => {
  const { workspace } = compile(signIn() + template());
  expect(agentOfBearer(workspace, { issuer: ISSUER, subject: 'ada' }, ['Eng']).name).toBe(
    'eng-39a6e050dfdda457e433',
  );
});

test('any subjects get ordinary names of their own, from which their agents can be made again', () => {
  const stem = `${'e'.repeat(22)}-${HEX}`;
  const { workspace } = compile(signIn() + template(stem, 'budget_usd_month: 5'));
  const subjects = fc.uniqueArray(
    fc.oneof(fc.string({ unit: 'binary' }), fc.mixedCase(fc.constantFrom('a.b', 'a-b', 'a_b'))),
  );
  const property = fc.property(subjects, (all) => {
    const agents = all.map((subject) =>
      agentOfBearer(workspace, { issuer: ISSUER, subject }, ['Other', 'Eng']),
    );
    expect(new Set(agents.map(({ name }) => Name.parse(name))).size).toBe(all.length);
    for (const agent of agents) {
      expect(agent.budgetMicroUsd).toBe(5_000_000);
      expect(agentOf({ ...workspace }, agent.name)).toEqual(agent);
    }
  });
  fc.assert(property, { seed: 6 });
  expect(agentOf(workspace, stem)).toBeUndefined();
});

test('a template whose visibility reads the agent is worked out for each person', () => {
  const seesAs = (when) =>
    agentOf(compile(signIn() + template('eng', `visible_when: "${when}"`)).workspace, `eng-${HEX}`).seesAs;
  expect([seesAs('tool.read_only')?.name, seesAs("agent.name != 'x'")]).toEqual(['eng', undefined]);
});
