import type { Tool } from '#libs/contracts';
import { type ArgumentType, argumentsTypeOf, asRecord } from './argument-type.js';
import { argumentName } from './project.js';
import type { Rule } from './rule.js';
import { type Finding, placeOf, type Statement } from './statements.js';

/** Arguments whose value a forbid checks only if they are there, though a caller may leave them out. */
export function omissionFindings(statement: Statement, rule: Rule, tools: Tool[]): Finding[] {
  if (rule.effect !== 'forbid') return [];
  const meant = rule.annotations.may_omit?.split(',').map((name) => name.trim()) ?? [];
  return rule.accesses.flatMap(({ path, whole }): Finding[] => {
    const name = path.join('.');
    if (!whole || meant.includes(name)) return [];
    const tool = tools.find((each) => optionalPartsOf(each, path).some((part) => slipsWithout(rule, part)));
    if (!tool) return [];
    const test = `context.args${path.map(stepText).join('')}`;
    const message =
      `${argumentName(path)} is optional in ${tool.id}, so a call that leaves it out slips past this forbid. ` +
      `Add \`require: [${name}]\` to the tool in workspace.yaml, or remove the \`has\` tests before ` +
      `\`${test}\` so that such a call is denied. If it is harmless, say \`@may_omit("${name}")\`.`;
    return [{ severity: 'warning', at: placeOf(statement, path.at(-1) ?? '', 'has'), message }];
  });
}

// A test of the other sign, as in `!(args has amount) || …`, shows that the author dealt with its absence.
function slipsWithout({ guards }: Rule, path: string[]): boolean {
  const tests = guards.filter((guard) => JSON.stringify(guard.path) === JSON.stringify(path));
  return tests.length > 0 && tests.every(({ sign }) => sign === 1);
}

/** Those of an argument and the objects around it that may be left out. None if the tool has no such argument. */
function optionalPartsOf(tool: Tool, path: string[]): string[][] {
  const parts: string[][] = [];
  let type: ArgumentType | undefined = argumentsTypeOf(tool);
  for (const [step, name] of path.entries()) {
    const record = asRecord(type);
    type = record?.attribute(name);
    if (!type) return [];
    if (!record?.required.includes(name)) parts.push(path.slice(0, step + 1));
  }
  return parts;
}

function stepText(name: string): string {
  return /^[a-z_]\w*$/i.test(name) ? `.${name}` : `[${JSON.stringify(name)}]`;
}
