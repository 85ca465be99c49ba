import { compilePolicies } from '#libs/authz';
import type { CompiledWorkspace, Policy } from '#libs/contracts';
import { workerStandInOf } from '#libs/route';
import { hidesPolicy, POLICY_FOLDER, roleOf } from './policy-files.js';
import type { Report } from './report.js';
import { pathsOf, type Sources, textOf } from './sources.js';

type World = Pick<CompiledWorkspace, 'tools' | 'agents' | 'connections' | 'people' | 'cases'>;

/** `world` is absent where a mistake elsewhere leaves the tools unknown, and with them Cedar's schema. */
export function policiesOf(sources: Sources, world: World | undefined, report: Report): Policy[] {
  const files = policyFilesOf(sources, report);
  if (!world) return [];
  const { policies, problems, warnings } = compilePolicies(files, { ...world, workers: workersOf(world) });
  report.problems.push(...problems);
  report.warnings.push(...warnings);
  if (policies.length === 0 && report.problems.length === 0)
    report.warnings.push({ file: POLICY_FOLDER, message: 'there are no policies, so every call is denied' });
  return policies;
}

function workersOf({ cases = [] }: World): string[] {
  return cases.flatMap(({ name: definition, bindings }) =>
    bindings.flatMap(({ name: binding, worker }) =>
      'module' in worker ? [] : (worker.serviceAccount ?? workerStandInOf({ definition, binding })),
    ),
  );
}

function policyFilesOf(sources: Sources, report: Report): { file: string; text: string }[] {
  return pathsOf(sources).flatMap((file) => {
    const role = roleOf(file);
    if (role === 'test' || (role === 'other' && !file.startsWith(`${POLICY_FOLDER}/`))) return [];
    const text = textOf(sources, file, report);
    if (text === undefined) return [];
    if (role === 'policy') return [{ file, text }];
    // To leave a forbid out would allow calls, and to load a permit that was set aside would too.
    if (role === 'stray' || hidesPolicy(file, text)) {
      const loaded = `${POLICY_FOLDER}/*.cedar and ${POLICY_FOLDER}/*.test.yaml`;
      const message = `would be left out, as only ${loaded} are loaded; move, rename or remove it`;
      report.problems.push({ file, line: 1, column: 1, message });
    }
    return [];
  });
}
