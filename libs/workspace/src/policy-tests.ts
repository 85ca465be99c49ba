import type { z } from 'zod';
import type { Actor, CompiledWorkspace, Problem } from '#libs/contracts';
import { type JsonObject, stringifyJson } from '#libs/json';
import { agentNamesOf, imaginedAgentOf, imaginedWorkerOf } from '#libs/route';
import { roleOf } from './policy-files.js';
import { Report } from './report.js';
import { type PolicyCase, PolicyTestFile } from './schema/policy-tests.js';
import { pathsOf, type Sources, yamlOf } from './sources.js';
import { didYouMean } from './words.js';
import type { Place } from './yaml/place.js';
import { checkShape } from './yaml/shape.js';

type Written = z.infer<typeof PolicyCase>;

export interface PolicyTest extends Written, Actor {
  file: string;
  line: number;
  column: number;
  arguments: JsonObject;
}

/** The cases of `policies/*.test.yaml`. */
export function policyTestsOf(
  sources: Sources,
  workspace: CompiledWorkspace,
): { tests: PolicyTest[]; problems: Problem[] } {
  const report = new Report(sources);
  const files = pathsOf(sources).filter((path) => roleOf(path) === 'test');
  const tests = files.flatMap((file) => {
    const root = yamlOf(sources, file, report);
    if (!root) return [];
    return (checkShape(root, PolicyTestFile)?.cases ?? []).map((written, index) => {
      const place = root.at('cases', index);
      checkNames(place, written, workspace);
      const agent = imaginedAgentOf(workspace, written.agent)?.name ?? written.agent;
      return {
        ...place.position,
        ...written,
        ...actorOf(place, written, agent, workspace),
        arguments: (written.arguments ?? {}) as JsonObject,
      };
    });
  });
  return { tests, problems: report.listed().problems };
}

function actorOf(place: Place, written: Written, agent: string, workspace: CompiledWorkspace): Actor {
  if (!written.case) return { agent };
  const worker = imaginedWorkerOf(workspace, agent, {
    ...written.case,
    scope: stringifyJson(written.case.scope ?? {}),
  });
  if (!('fault' in worker)) return worker;
  place.at('case', worker.at).problem(worker.fault);
  return { agent };
}

/** A misspelt tool is hidden too, so a case that expects `hidden` would pass and prove nothing. */
function checkNames(place: Place, written: Written, workspace: CompiledWorkspace): void {
  const { tools, policies } = workspace;
  const check = (at: Place, kind: string, name: string, known: string[]): void => {
    if (!known.includes(name)) at.problem(`there is no ${kind} "${name}"${didYouMean(name, known)}`);
  };
  const toolNames = tools.flatMap(({ id, listedName }) => [id, listedName]);
  const policyIds = policies.map(({ id }) => id);
  if (!imaginedAgentOf(workspace, written.agent))
    check(place.at('agent'), 'agent', written.agent, agentNamesOf(workspace));
  check(place.at('tool'), 'tool', written.tool, toolNames);
  written.policies?.forEach((id, index) => check(place.at('policies', index), 'policy', id, policyIds));
}
