import cedar from '@cedar-policy/cedar-wasm/nodejs';
import type { Tool } from '#libs/contracts';
import { approvalFindings } from './approval.js';
import { argumentsTypeOf } from './argument-type.js';
import { caseFindings, unguardedCaseAsWarning } from './case-findings.js';
import { argumentsText, caseText, schemaText } from './cedar-schema.js';
import { actionOf, CALL_MODEL, CALL_TOOL, resourceOf, type World } from './entities.js';
import { argumentFindings, entityFindings, namesIn } from './names.js';
import { omissionFindings, unguardedAsWarning } from './omissions.js';
import { readsOf } from './reads.js';
import { admits, type Rule } from './rule.js';
import { type Finding, findingOf, type Statement } from './statements.js';
import { concernsUnlisted, isUnlistedTool } from './unlisted.js';

const ABOUT_MODELS = new RegExp(`Action::"${CALL_MODEL}"|entity type \`Model\``);

/** Makes the function that checks one policy against a workspace: its names first, then its types. */
export function validatorFor(world: World): (statement: Statement, rule: Rule) => Finding[] {
  const names = namesIn(world);
  const targets = world.tools.map((tool) => ({
    tool,
    action: actionOf(tool),
    resource: resourceOf(world, tool),
  }));
  return (statement, rule) => {
    const tools = targets
      .filter(({ action, resource }) => admits(rule.action, action) && admits(rule.resource, resource))
      .map(({ tool }) => tool);
    // A server that is down must not stop the whole workspace. At run time, a policy that errors denies.
    const isEarly = concernsUnlisted(rule, world.connections);
    const forNow = (found: Finding[]): Finding[] => (isEarly ? found.map(asProvisional) : found);
    const named = rule.named.filter((entity) => !isUnlistedTool(entity, world.connections));
    const findings = [
      ...entityFindings(statement, { ...rule, named }, names),
      ...forNow(argumentFindings(statement, rule, tools)),
      ...caseFindings(statement, rule, world),
    ];
    if (findings.some(({ severity }) => severity === 'error')) return findings;
    // With no tools yet, a policy about all of them is early and not wrong.
    const mustMatch = rule.effect === 'forbid' && targets.length > 0;
    return [
      ...findings,
      ...approvalFindings(statement, rule, world),
      ...omissionFindings(statement, rule, tools),
      ...(isEarly && tools.length === 0
        ? []
        : forNow(typeFindings(statement, rule, schemaFor(world, rule, tools), mustMatch))),
    ];
  };
}

function asProvisional(finding: Finding): Finding {
  if (finding.severity !== 'error') return finding;
  const message = `${finding.message} A connection in its scope has no lock file yet, which may be the cause.`;
  return { ...finding, severity: 'warning', message };
}

// Cedar checks a policy once for each action. Tools that look alike to it need only one between them.
function schemaFor(world: World, { accesses, caseUses, named }: Rule, tools: Tool[]): string {
  const caseFor = (tool?: Tool): string =>
    caseUses.length > 0 ? caseText(world, caseUses, readsOf(caseUses), tool) : '';
  const reads = readsOf(accesses);
  const actions = new Map<string, string | undefined>();
  for (const { type, id } of named) {
    if (type === 'Action' && id !== CALL_TOOL && id !== CALL_MODEL) actions.set(id, undefined);
  }
  const covered = new Set<string>();
  for (const tool of tools) {
    const args = argumentsText(argumentsTypeOf(tool), reads) + caseFor(tool);
    if (!actions.has(tool.id)) {
      if (covered.has(args)) continue;
      covered.add(args);
    }
    actions.set(tool.id, args);
  }
  return schemaText(actions, caseFor());
}

function typeFindings(statement: Statement, rule: Rule, schema: string, mustMatch: boolean): Finding[] {
  const answer = cedar.validate({ schema, policies: { staticPolicies: { policy0: statement.text } } });
  if (answer.type === 'failure') {
    return answer.errors.map(({ message }) => ({ severity: 'error', at: 0, message }));
  }
  const findings = answer.validationErrors
    .map(({ error }) => findingOf(statement, error))
    .filter(({ message }) => !message.includes('unable to find an applicable action'))
    .flatMap((finding) => unguardedCaseAsWarning(finding, rule))
    .flatMap((finding) => unguardedAsWarning(finding, rule))
    .map(explained);
  if (findings.some(({ severity }) => severity === 'error')) return findings;

  for (const { error } of answer.validationWarnings) {
    if (error.message.includes('policy is impossible')) {
      // Its author believes that something is forbidden, and nothing is.
      findings.push({ severity: mustMatch ? 'error' : 'warning', at: 0, message: neverMatches(statement) });
    } else if (!error.message.includes('unable to find an applicable action')) {
      findings.push({ ...findingOf(statement, error), severity: 'warning' });
    }
  }
  return findings;
}

function explained(finding: Finding): Finding {
  if (!ABOUT_MODELS.test(finding.message)) return finding;
  const fault = finding.message.replace(/; did you mean.*/, '');
  const message = `${fault}; this policy covers model calls, so to cover only tools write \`action in Action::"${CALL_TOOL}"\``;
  return { ...finding, message };
}

function neverMatches({ tokens }: Statement): string {
  const isGroupCompared = tokens
    .map(({ text }) => text)
    .join('')
    .includes(`action==Action::"${CALL_TOOL}"`);
  return isGroupCompared
    ? `This policy can never match: ${CALL_TOOL} is a group, so write \`action in Action::"${CALL_TOOL}"\`.`
    : 'This policy can never match: no call fits both its scope and its conditions.';
}
