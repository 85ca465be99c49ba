import type { Tool } from '#libs/contracts';
import { type ArgumentType, argumentsTypeOf, asRecord } from './argument-type.js';
import { argumentName } from './project.js';
import type { Rule } from './rule.js';
import { type Finding, placeOf, type Statement } from './statements.js';

const UNGUARDED = /unable to guarantee safety of access to optional attribute `([^`]*)`/;

/** Arguments whose value a forbid checks only if they are there, though a caller may leave them out. */
export function omissionFindings(statement: Statement, rule: Rule, tools: Tool[]): Finding[] {
  if (rule.effect !== 'forbid') return [];
  const meant = rule.annotations.may_omit?.split(',').map((name) => name.trim()) ?? [];
  return rule.accesses.flatMap(({ path, whole }): Finding[] => {
    const name = path.join('.');
    if (!whole || meant.includes(name)) return [];
    const tool = tools.find((each) => optionalPartsOf(each, path).some((part) => slipsWithout(rule, part)));
    if (!tool) return [];
    const message =
      `${argumentName(path)} is optional in ${tool.id}, so a call that leaves it out slips past this forbid. ` +
      `Add \`require: [${name}]\` to the tool in workspace.yaml, or remove the \`has\` tests before ` +
      `\`context.${accessText(path)}\` so that such a call is denied. If it is harmless, say \`@may_omit("${name}")\`.`;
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

/** Cedar's complaint about an optional argument, reworded as a warning. Any other finding stays as it is. */
export function unguardedAsWarning(finding: Finding, { guards }: Rule): Finding[] {
  const access = UNGUARDED.exec(finding.message)?.[1];
  if (access === undefined) return [finding];
  // Cedar knows a guard only in the form `has … &&`, which is the one that slips.
  if (guards.some(({ path }) => accessText(path) === access)) return [];
  const message =
    `\`${access.replace(/^args\./, '')}\` is optional, and a call that leaves it out is denied. ` +
    'To tell agents so, list it under `require` for the tool in workspace.yaml.';
  return [{ ...finding, severity: 'warning', message }];
}

function accessText(path: string[]): string {
  const steps = path.map((name) => (/^[a-z_]\w*$/i.test(name) ? `.${name}` : `[${JSON.stringify(name)}]`));
  return `args${steps.join('')}`;
}
