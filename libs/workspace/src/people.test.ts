import { formatProblem } from '#libs/contracts';
import { secretNamesOf } from '#libs/route';
import { compileWorkspace } from './index.js';

function compile(yaml, policy = '') {
  const { workspace, problems, warnings } = compileWorkspace({
    'workspace.yaml': `version: 1\nworkspace: acme\n${yaml}\n`,
    'policies/all.cedar': `permit (principal, action, resource);\n${policy}`,
  });
  return { workspace, problems: problems.map(formatProblem), warnings: warnings.map(formatProblem) };
}

const hook = (fields) => `notices: { ops: { target: webhook, secret: HOOK, ${fields} } }`;

test('people, owners, expiry and recipients compile', () => {
  const { workspace, warnings } = compile(`
people:
  finance-lead: { groups: [finance, finance], slack: U012AB3CD }
  builder: {}
agents: { support: { owner: builder } }
approvals: { expires_after: 2h }
notices:
  ops: { target: webhook, url: "https://ops.example/hooks/", secret: HOOK }
  chat: { target: slack, channel: C1, secret: BOT, signing_secret: SIGNING, groups: [finance] }`);
  expect(warnings).toEqual([]);
  expect(workspace).toMatchObject({
    people: [
      { name: 'finance-lead', groups: ['finance'], slack: 'U012AB3CD' },
      { name: 'builder', groups: [] },
    ],
    agents: [{ owner: 'builder' }],
    approvalLifetimeMs: 7_200_000,
    notices: [
      { name: 'ops', url: 'https://ops.example/hooks/', events: ['*'], allowPrivate: false },
      { name: 'chat', baseUrl: 'https://slack.com/api', groups: ['finance'] },
    ],
  });
  expect(secretNamesOf(workspace)).toEqual(['HOOK', 'BOT', 'SIGNING']);
});

test.each([
  ['people: { builder: {} }\nagents: { a: { owner: bulder } }', /:4:\d+: .*not one of "people".*builder/],
  ['people: { a: { slack: "@a" } }', /a Slack member id/],
  ['people: { a: { slack: U012 }, b: { slack: U012 } }', /also the Slack id of a/],
  ['people: { a: { group: [x] } }', /unknown key "group".*groups/],
  ['approvals: { expires_after: 31d }', /from 1s to 30d/],
  ['approvals: { expires_after: 60 }', /with its unit/],
  [hook('url: ops.example'), /expected an http/],
  [hook('url: "https://ops.example/?code=CANARY"'), /must not have a query; the signature/],
  [hook('url: "https://me:CANARY@ops.example"'), /user name or password/],
  ['notices: { ops: { target: email } }', /expected webhook or slack/],
  ['notices: { chat: { target: slack, channel: C1, secret: BOT } }', /signing_secret.*is missing/],
])('%j is refused', (yaml, cause) => {
  const { problems } = compile(yaml);
  expect(problems).toEqual([expect.stringMatching(cause)]);
  expect(problems.join()).not.toContain('CANARY');
});

test.each([
  [hook('url: "http://127.0.0.1:9"'), /allow_private/],
  [hook('url: "https://ops.example", events: [approval.aproved]'), /no type of notice.*approval\.approved/],
  [hook('url: "https://ops.example", groups: [finance]'), /no person is in "finance"/],
])('%j gets a warning', (yaml, cause) => {
  expect(compile(yaml)).toMatchObject({ problems: [], warnings: [expect.stringMatching(cause)] });
});
