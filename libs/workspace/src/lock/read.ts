import type { LockedTool, Problem, UpstreamTool } from '#libs/contracts';
import { approximate, type Json } from '#libs/json';
import { digestOf, LOCK_BYTES_MAX, lockFileOf, nameFault } from '#libs/lock';
import { Report } from '../report.js';
import { type LockEntry, LockFile } from '../schema/lock.js';
import { NO_SUCH_FILE, sourceOf, type Sources } from '../sources.js';
import { parseYaml } from '../yaml/parse.js';
import type { Place } from '../yaml/place.js';
import { checkShape } from '../yaml/shape.js';

/** One tool of a lock file, with its review. */
export interface Reviewed {
  tool: LockedTool;
  treatAs: LockEntry['treat_as'];
  isLate: boolean;
  place: Place;
}

/** A connection's lock file. `invalid` has been reported. */
export function readLock(
  sources: Sources,
  connection: string,
  report: Report,
): { text: string; entries: Reviewed[] } | 'absent' | 'invalid' {
  const file = lockFileOf(connection);
  const source = sourceOf(sources, file, LOCK_BYTES_MAX);
  if ('fault' in source) {
    if (source.fault === NO_SUCH_FILE) return 'absent';
    report.problems.push({ file, line: 1, column: 1, message: `cannot be read: ${source.fault}` });
    return 'invalid';
  }
  const faults = report.problems.length;
  const root = parseYaml(file, source.text, report);
  const written = root && checkShape(root, LockFile);
  if (!written) return 'invalid';
  const names = new Set<string>();
  const entries = written.tools.map((entry, index) => {
    const place = root.at('tools', index);
    const fault = names.has(entry.name)
      ? 'an earlier tool has the same name'
      : nameFault(connection, entry.name);
    if (fault) place.at('name').problem(fault);
    names.add(entry.name);
    return { tool: toolOf(entry), treatAs: entry.treat_as, isLate: entry.late ?? false, place };
  });
  return report.problems.length > faults ? 'invalid' : { text: source.text, entries };
}

function toolOf(entry: LockEntry): LockedTool {
  const {
    name,
    title,
    description,
    annotations,
    input_schema: inputSchema,
    output_schema: outputSchema,
  } = entry;
  const tool = approximate({
    name,
    title,
    description,
    annotations,
    inputSchema,
    outputSchema,
  } as Json) as UpstreamTool;
  return { ...tool, digest: entry.digest ?? digestOf(tool) };
}

/** The lock file that a new one would replace, if there is one, or its mistakes. */
export function lockIn(
  sources: Sources,
  connection: string,
): { lock?: { text: string; tools: LockedTool[] }; problems: Problem[] } {
  const report = new Report(sources);
  const lock = readLock(sources, connection, report);
  if (typeof lock === 'string') return { problems: report.listed().problems };
  return { lock: { text: lock.text, tools: lock.entries.map(({ tool }) => tool) }, problems: [] };
}
