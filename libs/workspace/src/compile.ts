import {
  type CompiledWorkspace,
  type Connection,
  microUsdOf,
  Name,
  type Problem,
  type Tool,
} from '#libs/contracts';
import { compileCapabilities } from './capabilities.js';
import { withDecisions } from './decisions.js';
import { compileCases } from './cases.js';
import { compileLimits } from './limits.js';
import { withNamedTools } from './lock/late.js';
import { compileCatalog } from './models.js';
import { compileNotices } from './notices.js';
import { policiesOf } from './policies.js';
import { Report } from './report.js';
import { castOf, compileRoster } from './roster.js';
import { WorkspaceFile } from './schema/workspace.js';
import { checkSecretPatterns } from './secrets.js';
import { type Sources, WORKSPACE_FILE, yamlOf } from './sources.js';
import { Specs } from './specs.js';
import { compileTarget } from './targets/index.js';
import { checkTrustedWorkers } from './targets/trusted-worker.js';
import { checkListedNames } from './tools.js';
import type { Place } from './yaml/place.js';
import { checkShape } from './yaml/shape.js';

/** `workspace` is there exactly when `problems` is empty. */
export interface Compilation {
  workspace?: CompiledWorkspace;
  problems: Problem[];
  warnings: Problem[];
}

/** Does no I/O, and gives the same JSON for the same files. Each step goes on past a mistake where it can. */
export function compileWorkspace(sources: Sources): Compilation {
  const report = new Report(sources);
  const root = yamlOf(sources, WORKSPACE_FILE, report);
  if (!root) return report.listed();

  const file = checkShape(root, WorkspaceFile);
  const { connections, tools } = compileConnections(root, sources, report);
  // With no connections at all, a misspelt section is the likely cause, and every policy would echo it.
  const known = file || connections.length > 0 ? tools : undefined;
  const catalog = compileCatalog(root);
  const { agents, ...roster } = compileRoster(root, known, catalog);
  const cast = castOf({ agents, ...roster });
  const limits = compileLimits(root.at('limits'), connections, known);
  const capabilities = compileCapabilities(root.at('capabilities'), connections, known);
  const notices = compileNotices(root.at('notices'), cast.people);
  checkTrustedWorkers(root.at('connections'), { connections, notices, ...catalog });
  checkSecretPatterns(root, { connections, notices, ...catalog });
  const cases = compileCases(sources, { tools: known, catalog, ...cast }, report);
  const policies = policiesOf(sources, known && { tools: known, connections, cases, ...cast }, report);

  if (!file || !tools || report.problems.length > 0) return report.listed();
  const { workspace, env, budget_usd_month: budget, budget_alerts: alerts } = file;
  return {
    workspace: {
      format: 1,
      workspace,
      env,
      connections,
      tools: withNamedTools(tools, policies),
      agents,
      policies,
      ...roster,
      ...(notices.length > 0 && { notices }),
      ...(limits.length > 0 && { limits }),
      ...(capabilities.length > 0 && { capabilities }),
      ...(cases.length > 0 && { cases }),
      ...catalog,
      ...(budget !== undefined && { budgetMicroUsd: microUsdOf(budget) }),
      ...(alerts && { budgetAlerts: [...new Set(alerts)] }),
    },
    ...report.listed(),
  };
}

/** `tools` is absent unless every spec was imported. */
function compileConnections(
  root: Place,
  sources: Sources,
  report: Report,
): { connections: Connection[]; tools?: Tool[] } {
  const [section, specs] = [root.at('connections'), new Specs(sources, report)];
  const compiled = section.keys.map((name) =>
    compileTarget({ name, place: section.at(name), sources, specs, report }),
  );
  for (const { name, tier } of compiled.map(({ connection }) => connection)) {
    const risk = section.at(name, 'risk');
    if (tier === 'federated' && risk.value === 'high')
      risk.problem(
        "a connection of high risk cannot be federated; reach the vendor's own API, with its secret in the vault",
      );
  }
  const tools = compiled.flatMap((each) => each.tools ?? []);
  checkListedNames(section, tools);
  const connections = compiled.map(({ connection }) => connection);
  const isWhole = compiled.every((each) => each.tools);
  return { connections, tools: isWhole ? withDecisions(root, connections, tools) : undefined };
}

/** The name that `workspace.yaml` gives, even when the rest of the folder is invalid. */
export function workspaceNameOf(sources: Sources): string | undefined {
  return Name.safeParse(yamlOf(sources, WORKSPACE_FILE, new Report())?.at('workspace').value).data;
}
