import { formatProblem } from '#libs/contracts';
import { compileWorkspace, policyTestsOf, readSources } from './index.js';

const CEDAR = 'policies/shop.cedar';
const SPEC = 'shop.openapi.yaml';
const starter = await readSources('fixtures/starter');

function findings(file, from, to) {
  const sources = { ...starter, [file]: `\uFEFF${starter[file].replace(from, to).replaceAll('\n', '\r\n')}` };
  const { workspace, problems, warnings } = compileWorkspace(sources);
  const inTests = workspace ? policyTestsOf(sources, workspace).problems : [];
  return [...problems, ...inTests, ...warnings].map(formatProblem);
}

it.each([
  ['workspace.yaml', 'version: 1', 'version:\u00A01', /:2:.*column 9 holds a no-break .*U\+00A0/],
  ['workspace.yaml', /^/, '```yaml\n', /:1:.*Markdown fence/],
  ['workspace.yaml', ': starter', ': ｓtarter', /:3:.*full-width character, U\+FF53/],
  ['workspace.yaml', '"shop.*"', '“shop.*”', /matches no tool.*curly quote, U\+201C/],
  ['workspace.yaml', 'env:', 'e\u200Bnv:', /:4:.*invisible character, U\+200B/],
  ['workspace.yaml', 'version: 1', 'version: "1"', /:2:.*with no quotes/],
  ['policies/shop.test.yaml', 'agent: support', 'agent: \u00A0support', /:6:.*U\+00A0/],
  [CEDAR, 'Group::"support"', 'Group::“support”', /:5:.*column 29 holds a curly quote/],
  [CEDAR, /^/, '\u001B[32m', /:1:.*U\+001B/],
  [SPEC, '  /refunds', '\u00A0\u00A0/refunds', /^shop.openapi.yaml:13:.*this key is lost.*U\+00A0/],
])('names what was pasted into %s in place of %s', (file, from, to, cause) => {
  expect(findings(file, from, to).filter((finding) => cause.test(finding))).not.toEqual([]);
});

it('says nothing of such characters in prose, or of a BOM', () => {
  expect(findings(SPEC, 'Fetch one', 'Fetch\u00A0“one”')).toEqual([]);
  expect(findings('workspace.yaml', /^.*/, 'nonsense: 1')).toEqual([expect.not.stringContaining('U+')]);
});
