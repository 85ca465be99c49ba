import { Ajv } from 'ajv';
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { formatProblem } from '#libs/contracts';
import { scratchFolder, writeFiles } from '#libs/testkit';
import { compileWorkspace, readSources } from './index.js';

const WORKSPACE = 'version: 1\nworkspace: acme\nenv: test\nagents: { uw: { groups: [underwriting] } }\n';
const LOAN = `name: loan
authorization: { admin: [underwriting] }
bindings:
  - name: assess
    capability: risk-assessment
    worker: { url: "https://risk.example/commands" }
`;

const compile = (text, more = {}) =>
  compileWorkspace({ 'workspace.yaml': WORKSPACE, 'cases/loan.yaml': text, ...more });
const worker = (text) => LOAN.replace(/worker: .*/, `worker: ${text}`);

it('fills in the defaults, whatever the line ends', () => {
  const { cases } = compile(LOAN).workspace;
  expect(cases[0].bindings).toEqual([
    {
      name: 'assess',
      capability: 'risk-assessment',
      worker: { url: 'https://risk.example/commands', allowPrivate: false },
      intents: ['read-context'],
      deadlineMs: 86_400_000,
      start: 'case',
      tools: [],
      models: [],
    },
  ]);
  const saved = `\uFEFFversion: 1\n${LOAN}    permissionIntent: []\n`.replaceAll('\n', '\r\n');
  expect(compile(saved).workspace.cases).toEqual(cases);
});

it('compiles each key of a binding, and the published schema agrees', () => {
  const text = `${worker('{ url: "https://risk.example", serviceAccount: "agent:bot" }')}    deadline: 2h
    start: { signal: scored }
    budget_usd: 0.25
    outputSchema: { properties: { rate: { maximum: 1.50 } } }
scope: { order: string }
`;
  expect(compile(text).workspace.cases[0]).toMatchObject({
    scope: { order: 'string' },
    bindings: [
      {
        worker: { serviceAccount: 'bot' },
        deadlineMs: 7_200_000,
        start: { signal: 'scored' },
        budgetMicroUsd: 250_000,
        outputSchema: { properties: { rate: { maximum: 1.5 } } },
      },
    ],
  });
  const validate = new Ajv().compile(JSON.parse(readFileSync('schemas/case.schema.json', 'utf8')));
  expect([validate(parse(text)), validate(parse(text.replace('deadline', 'dead')))]).toEqual([true, false]);
});

it.each([
  [`${LOAN}    permissionIntent: [read-contxt]\n`, /:7:24: .*"read-contxt".*did you mean "read-context"/],
  [
    `${LOAN}    permissionIntent: [drop-tables]\n`,
    /:7:24: .*unknown intent "drop-tables"; expected read-context/,
  ],
  [`${LOAN}    deadline: 90\n`, /:7:15: .*with its unit/],
  [`${LOAN}    start: later\n`, /:7:12: .*expected case, request or/],
  [`${LOAN}    tool: [a.b]\n`, /:7:5: .*did you mean "tools"/],
  [`${LOAN}    inputSchema: { type: object }\n`, /:7:5: .*must have "properties"/],
  [`${LOAN}    inputSchema: { properties: { a: { $ref: "#" } } }\n`, /:7:45: .*cannot follow/],
  [`${LOAN}    inputSchema: { properties: { a: { type: strng } } }\n`, /:7:5: .*cannot be compiled/],
  [`${LOAN}${LOAN.slice(LOAN.indexOf('  - '))}`, /:7:11: .*an earlier binding has this name/],
  [`version: 2\n${LOAN}`, /:1:10: .*reads "version: 1"/],
  [LOAN.replace('admin', 'owner'), /:2:18: .*unknown key "owner"/],
  [worker('{}'), /:6:5: .*give "url" or "module"/],
  [worker('{ module: ../../x }'), /:6:23: .*with no path/],
  [worker('{ module: m, url: "https://a.example" }'), /:6:26: .*cannot go with "module"/],
  [worker('{ url: "ftp://a.example" }'), /:6:20: .*expected an http/],
  [worker('{ url: "https://a.example", serviceAccount: worker-case_1 }'), /:6:57: .*ephemeral workers/],
])('names the line and cause of mistake %#', (text, expected) => {
  expect(compile(text).problems.map(formatProblem)).toEqual([expect.stringMatching(expected)]);
});

it('takes a service account that is also declared as an agent, with a warning', () => {
  const { problems, warnings } = compile(worker('{ url: "https://a.example", serviceAccount: uw }'));
  expect(problems).toEqual([]);
  expect(warnings.map(formatProblem)).toContainEqual(
    expect.stringMatching(/:6:57: .*an agent has this name/),
  );
});

it('refuses a name that two files have, and warns of a group that nobody is in', () => {
  const { problems, warnings } = compile(LOAN, {
    'cases/other.yml': LOAN.replace('underwriting', 'underwritng'),
  });
  expect(problems.map(formatProblem)).toEqual([
    expect.stringMatching(/^cases\/other.yml:1:7: .*loan.yaml has this name/),
  ]);
  expect(warnings.map(formatProblem)).toContainEqual(
    expect.stringMatching(/:2:26: .*did you mean "underwriting"/),
  );
});

it('reads the definitions of a folder, and no module or note', async () => {
  const folder = await scratchFolder();
  const others = ['cases/.#loan.yaml', 'cases/README.md', 'cases/check.mjs', 'modules/check.mjs'];
  const files = { 'workspace.yaml': WORKSPACE, 'cases/loan.yaml': LOAN };
  await writeFiles(folder, { ...files, ...Object.fromEntries(others.map((path) => [path, 'x'])) });
  expect(await readSources(folder)).toEqual(files);
});
