import type { Problem } from '#libs/contracts';
import { Report } from './report.js';
import { type Sources, WORKSPACE_FILE, yamlOf } from './sources.js';

/** Gives a file and line to what is found of a valid workspace only once it is compared with the running one. */
export function findingsAt(sources: Sources, found: { path: string[]; cause: string }[]): Problem[] {
  if (found.length === 0) return [];
  const report = new Report();
  const root = yamlOf(sources, WORKSPACE_FILE, report);
  for (const { path, cause } of found) root?.at(...path).problem(cause);
  return report.listed().problems;
}
