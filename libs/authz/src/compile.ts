import type { Policy, Problem } from '#libs/contracts';
import type { World } from './entities.js';
import { parseRule, type Rule } from './rule.js';
import { DEPTH_MAX, depthOf, type Finding, findingOf, type Statement, statementsOf } from './statements.js';
import { validatorFor } from './validate.js';

const FILE_LENGTH_MAX = 1_000_000;
const ID_LENGTH_MAX = 256;

/** `policies` is complete only when `problems` is empty. */
export interface CompiledPolicies {
  policies: Policy[];
  problems: Problem[];
  warnings: Problem[];
}

/** Splits Cedar files into policies, names each, and checks it against the workspace's tools and agents. */
export function compilePolicies(files: { file: string; text: string }[], world: World): CompiledPolicies {
  const compiled: CompiledPolicies = { policies: [], problems: [], warnings: [] };
  const validate = validatorFor(world);
  const placeById = new Map<string, string>();

  for (const { file, text } of files) {
    if (text.length > FILE_LENGTH_MAX) {
      compiled.problems.push({ file, message: `The file is longer than ${FILE_LENGTH_MAX} characters.` });
      continue;
    }
    const source = text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
    let previousLine = 0;
    for (const statement of statementsOf(source.toWellFormed())) {
      const { line, column } = positionOf(source, statement.start);
      const place = line === previousLine ? `${file}:${line}:${column}` : `${file}:${line}`;
      previousLine = line;

      const { rule, findings } = parse(statement);
      if (rule) {
        const id = 'id' in rule.annotations ? (rule.annotations.id ?? '') : place;
        const fault = id === place ? undefined : idFault(id);
        const twin = placeById.get(id);
        const message =
          twin === undefined ? fault : `The id \`${id}\` is already taken by the policy at ${twin}.`;
        if (message !== undefined) findings.push({ severity: 'error', at: 0, message });
        else placeById.set(id, place);
        findings.push(...validate(statement, rule));
        compiled.policies.push({ id, text: statement.text });
      }
      for (const { severity, at, message } of distinct(findings)) {
        const problem = { file, ...positionOf(source, statement.start + at), message };
        (severity === 'error' ? compiled.problems : compiled.warnings).push(problem);
      }
    }
  }
  return compiled;
}

function parse(statement: Statement): { rule?: Rule; findings: Finding[] } {
  if (depthOf(statement) > DEPTH_MAX) {
    const message = 'This policy is too long or too deeply nested. Split it, or use a set with `contains`.';
    return { findings: [{ severity: 'error', at: 0, message }] };
  }
  const slot = statement.tokens.find(
    ({ text }, index, all) => text === '?' && ['principal', 'resource'].includes(all[index + 1]?.text ?? ''),
  );
  if (slot) {
    const message = 'Templates are not supported. Name an entity in place of this slot.';
    return { findings: [{ severity: 'error', at: slot.at, message }] };
  }
  const parsed = parseRule(statement.text);
  if ('rule' in parsed) return { rule: parsed.rule, findings: [] };
  return { findings: parsed.errors.map((error) => findingOf(statement, error)) };
}

function idFault(id: string): string | undefined {
  if (id.trim() !== '' && id.length <= ID_LENGTH_MAX && !/\p{Cc}/u.test(id)) return undefined;
  return `An @id needs 1 to ${ID_LENGTH_MAX} characters, and no control characters.`;
}

/** One finding of each severity for each place, since one mistake recurs for every tool in scope. */
function distinct(findings: Finding[]): Finding[] {
  const ordered = findings.toSorted(
    (one, other) => one.at - other.at || (one.message < other.message ? -1 : 1),
  );
  const keyOf = ({ severity, at, message }: Finding): string =>
    `${severity} ${at} ${at === 0 ? message : ''}`;
  return [...new Map(ordered.map((finding) => [keyOf(finding), finding])).values()];
}

function positionOf(source: string, index: number): { line: number; column: number } {
  let line = 1;
  let lineStart = 0;
  for (let end = source.indexOf('\n'); end >= 0 && end < index; end = source.indexOf('\n', lineStart)) {
    line++;
    lineStart = end + 1;
  }
  return { line, column: index - lineStart + 1 };
}
