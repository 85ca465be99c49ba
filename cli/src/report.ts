import { formatProblem, type Problem } from '#libs/contracts';
import { EXIT } from './exit.js';
import { counted, harmless, print, printJson } from './output.js';

/** What is wrong with a workspace folder. It is valid if `problems` is empty. */
export interface Report {
  problems: Problem[];
  warnings: Problem[];
}

export function warningLines(warnings: Problem[]): string[] {
  return warnings.map((each) => harmless(formatProblem({ ...each, message: `warning: ${each.message}` })));
}

/** A line for each problem and warning, as `file:line:column: cause`, then the count. */
export function formatReport({ problems, warnings }: Report): string {
  return [
    ...problems.map((problem) => harmless(formatProblem(problem))),
    ...warningLines(warnings),
    `${counted(problems.length, 'problem')}.`,
  ].join('\n');
}

/** Prints the one report of an invalid folder on stdout, and sets the exit code. */
export function reportInvalid({ problems, warnings }: Report, json: boolean | undefined): void {
  if (json) printJson({ ok: false, problems, warnings });
  else print(formatReport({ problems, warnings }));
  process.exitCode = EXIT.invalid;
}
