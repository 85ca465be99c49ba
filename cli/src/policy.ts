import { cedarSchemaOf } from '#libs/authz';
import { type CompiledWorkspace, formatProblem, type Problem } from '#libs/contracts';
import { compileWorkspace, failureOf, policyTestsOf, type Sources } from '#libs/workspace';
import { EXIT } from './exit.js';
import { readFolder } from './folder.js';
import { counted, harmless, note, print, printJson } from './output.js';
import { reportInvalid, warningLines } from './report.js';

const NO_TESTS = { file: 'policies', message: 'there is no *.test.yaml file, so nothing was tested' };

export async function validate(folder: string, json?: boolean): Promise<void> {
  const valid = await compileFolder(folder, json);
  if (!valid) return;
  const { workspace, tools, agents, policies } = valid.compiled;
  const { warnings } = valid;
  if (json) {
    const counts = { tools: tools.length, agents: agents.length, policies: policies.length };
    printJson({ ok: true, problems: [], warnings, workspace, ...counts });
    return;
  }
  const rules = policies.length === 1 ? '1 policy' : `${policies.length} policies`;
  const counts = `${counted(tools.length, 'tool')}, ${counted(agents.length, 'agent')}, ${rules}`;
  print([...warningLines(warnings), `Workspace ${workspace} is valid: ${counts}.`].join('\n'));
}

export async function compile(folder: string, json?: boolean): Promise<void> {
  const valid = await compileFolder(folder, json);
  if (!valid) return;
  const { compiled, warnings } = valid;
  const cedarSchema = cedarSchemaOf(compiled);
  if (json) printJson({ ok: true, problems: [], warnings, snapshot: compiled, cedarSchema });
  else {
    // Stdout is the schema alone, so that it can be saved for Cedar's own tools.
    warningLines(warnings).forEach(note);
    print(cedarSchema.trimEnd());
  }
}

export async function test(folder: string, json?: boolean): Promise<void> {
  const valid = await compileFolder(folder, json);
  if (!valid) return;
  const { tests, problems } = policyTestsOf(valid.sources, valid.compiled);
  if (problems.length > 0) {
    reportInvalid({ problems, warnings: valid.warnings }, json);
    return;
  }

  const snapshot = { ...valid.compiled, version: 1 };
  const failures: Problem[] = [];
  for (const each of tests) {
    const { file, line, column, name } = each;
    const failure = await failureOf(each, snapshot);
    if (failure) failures.push({ file, line, column, message: `${name}: ${failure}` });
  }

  const warnings = tests.length > 0 ? valid.warnings : [...valid.warnings, NO_TESTS];
  const [passed, failed] = [tests.length - failures.length, failures.length];
  if (json) printJson({ ok: failed === 0, problems: failures, warnings, passed, failed });
  else {
    const lines = failures.map((failure) => harmless(formatProblem(failure)));
    print([...lines, ...warningLines(warnings), `${passed} passed, ${failed} failed.`].join('\n'));
  }
  if (failed > 0) process.exitCode = EXIT.invalid;
}

/** Prints the report, and gives nothing, if the folder is invalid. */
export async function compileFolder(
  folder: string,
  json: boolean | undefined,
): Promise<{ sources: Sources; compiled: CompiledWorkspace; warnings: Problem[] } | undefined> {
  const sources = await readFolder(folder);
  const { workspace: compiled, problems, warnings } = compileWorkspace(sources);
  if (compiled) return { sources, compiled, warnings };
  reportInvalid({ problems, warnings }, json);
  return undefined;
}
