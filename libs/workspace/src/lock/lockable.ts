import { type Connection, Name, type Problem } from '#libs/contracts';
import { lockFileOf } from '#libs/lock';
import { Report } from '../report.js';
import { ConnectionSection } from '../schema/connection.js';
import { NO_SUCH_FILE, type Sources, UNREADABLE, WORKSPACE_FILE, yamlOf } from '../sources.js';
import { Specs } from '../specs.js';
import { compileTarget } from '../targets/index.js';
import type { Place } from '../yaml/place.js';
import { checkShape } from '../yaml/shape.js';

/** The names under `connections` that may take their tools from a lock file. */
export function lockableNamesOf(connections: Place): string[] {
  return connections.keys.filter((name) => {
    const [target, spec] = ['target', 'spec'].map((key) => connections.at(name, key).value);
    const isFederated = target === 'mcp_remote' || target === 'catalog_remote';
    return isFederated && spec === undefined && Name.safeParse(name).success;
  });
}

/**
 * The connections that can be introspected: one by name, or all that have no lock file.
 * Each is compiled alone and with no tools, since the rest of the folder may be invalid until it has them.
 */
export function lockableIn(
  sources: Sources,
  which: { name: string } | 'unlocked',
): { connections: Connection[]; agents: string[]; problems: Problem[] } {
  const report = new Report(sources);
  const root = yamlOf(sources, WORKSPACE_FILE, report);
  const names = (root ? lockableNamesOf(root.at('connections')) : []).filter((name) =>
    which === 'unlocked' ? sources[UNREADABLE + lockFileOf(name)] === NO_SUCH_FILE : name === which.name,
  );
  const connections = names.flatMap((name) => {
    const [place, faults] = [root?.at('connections', name), report.problems.length];
    if (!place || !checkShape(place, ConnectionSection)) return [];
    const { connection } = compileTarget({ name, place, sources: {}, specs: new Specs({}, report), report });
    return connection.lock && report.problems.length === faults ? connection : [];
  });
  return { connections, agents: root?.at('agents').keys ?? [], problems: report.listed().problems };
}
