import { formatProblem } from '#libs/contracts';
import { tillFiles } from '../../../test/support/limits.js';
import { compileWorkspace } from './index.js';

/** `rest` starts on line 9. */
function compile(rest) {
  const yaml = `version: 1
workspace: acme
connections:
  till:
    target: open_api
    base_url: https://till.example
    spec: till.json
    tools: { refund: { keywords: [money back] } }
${rest}`;
  const { workspace, ...report } = compileWorkspace({ ...tillFiles('till', ''), 'workspace.yaml': yaml });
  const lines = (found) =>
    found
      .filter(({ file }) => file === 'workspace.yaml')
      .map((each) => formatProblem(each).replace('workspace.yaml:', ''));
  return { workspace, problems: lines(report.problems), warnings: lines(report.warnings) };
}

/** The first binding is on line 12. */
const bound = (...bindings) =>
  `capabilities:\n  payments.refund:\n    bindings:\n${bindings.map((each) => `      - ${each}\n`).join('')}`;

test('capabilities, keywords and discovery compile', () => {
  const { workspace, problems, warnings } = compile(`${bound('{ tool: till.refund, ceiling: untrusted }')}
    description: Give money back
    keywords: [reimburse]
agents:
  few: { tools: ["*"], discovery: progressive }
  all: { tools: ["*"], discovery: full }`);
  expect([problems, warnings]).toEqual([[], []]);
  expect(workspace.capabilities).toEqual([
    {
      name: 'payments.refund',
      description: 'Give money back',
      keywords: ['reimburse'],
      bindings: [{ tool: 'till.refund', ceiling: 'untrusted' }],
    },
  ]);
  expect(workspace.tools.find(({ id }) => id === 'till.refund').keywords).toEqual(['money back']);
  expect(workspace.agents.map(({ discovery }) => discovery)).toEqual(['progressive', undefined]);
  expect(compile('capabilities:\n  # none yet').workspace).not.toHaveProperty('capabilities');
});

test("a ceiling above the tier's is a warning, and is kept as declared", () => {
  const { workspace, warnings } = compile(bound('{ tool: till.refund, ceiling: vendor_signed }'));
  expect(warnings).toEqual([
    expect.stringMatching(
      /^12:39: .*vendor_signed is above gateway_observed, the ceiling of the native tier/,
    ),
  ]);
  expect(workspace.capabilities[0].bindings[0].ceiling).toBe('vendor_signed');
});

test.each([
  [bound('tool: till.refnd'), /^12:15: .*there is no tool "till.refnd"; did you mean "till.refund"/],
  [bound('tool: till.refund', 'tool: till.refund'), /^13:15: .*is already bound/],
  [bound('{ tool: till.refund, ceiling: high }'), /^12:39: .*expected untrusted or broker_attested/],
  [bound('{ tool: till.refund, celing: untrusted }'), /^12:30: .*did you mean "ceiling"/],
  [bound('till.refund'), /^12:9: .*expected a mapping/],
  ['capabilities:\n  refund: { bindings: [] }', /^10:13: .*must not be empty/],
  ['capabilities:\n  refund: { description: x }', /^10:3: .*bindings: is missing/],
  ['capabilities:\n  Re fund: { bindings: [{ tool: till.refund }] }', /^10:3: .*this name cannot be used/],
  ['agents:\n  a: { discovery: lazy }', /^10:19: .*expected full or progressive/],
])('a mistake has its line and cause: %j', (rest, expected) => {
  expect(compile(rest).problems).toEqual([expect.stringMatching(expected)]);
});
