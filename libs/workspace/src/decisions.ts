import { needsDecision } from '#libs/admission';
import { matchesTool } from '#libs/authz';
import { type Connection, Env, type Tool } from '#libs/contracts';
import { DecisionSection } from './schema/decisions.js';
import { didYouMean } from './words.js';
import type { Place } from './yaml/place.js';

const NAMES_SHOWN_MAX = 10;

/** Gives each federated tool the decision that covers it, and warns of the tools that prod would deny. */
export function withDecisions(root: Place, connections: Connection[], tools: Tool[]): Tool[] {
  const federated = new Map(
    connections.filter(({ tier }) => tier === 'federated').map((each) => [each.name, each]),
  );
  const decided = new Map<Tool, Tool>();
  const apply = (list: Place, owner?: string): void => {
    const candidates = tools.filter(({ connection }) =>
      owner ? connection === owner : federated.has(connection),
    );
    const isPending = [...federated.values()].some(({ lock }) => lock && !lock.tools);
    for (const [index, written] of (Array.isArray(list.value) ? list.value : []).entries()) {
      const entry = DecisionSection.safeParse(written).data;
      if (!entry) continue;
      const { tool: glob, by, why } = entry;
      const globs = owner ? [glob, `${owner}.${glob}`] : [glob];
      const covered = candidates.filter((tool) => globs.some((each) => matchesTool(each, tool)));
      for (const tool of covered) decided.set(tool, { ...tool, decision: { by, why } });
      if (covered.length > 0 || isPending) continue;
      const hint = didYouMean(
        globs.at(-1) ?? glob,
        candidates.map(({ id }) => id),
      );
      list.at(index, 'tool').warn(`"${glob}" matches no federated tool${hint}`);
    }
  };
  apply(root.at('decisions'));
  for (const name of federated.keys()) apply(root.at('connections', name, 'decisions'), name);

  const all = tools.map((tool) => decided.get(tool) ?? tool);
  const env = Env.safeParse(root.at('env').value).data ?? 'prod';
  for (const [name, connection] of federated) {
    const denied = all.filter((tool) => tool.connection === name && needsDecision(env, connection, tool));
    if (denied.length === 0) continue;
    const more = denied.length > NAMES_SHOWN_MAX ? ` and ${denied.length - NAMES_SHOWN_MAX} more` : '';
    const names =
      denied
        .slice(0, NAMES_SHOWN_MAX)
        .map(({ id }) => id)
        .join(', ') + more;
    root
      .at('connections', name)
      .warn(
        `prod denies calls to destructive tools on a federated connection: ${names}. Mark those that are not, ` +
          'as with "read_only: true" under "tools", or record the choice in "decisions: [{tool, by, why}]"',
      );
  }
  return all;
}
