import { type Agent, oncePer, type Snapshot, type Tool } from '#libs/contracts';

const visibleIn = oncePer((snapshot: Snapshot) =>
  oncePer((agent: Agent): ReadonlySet<Tool> => {
    const matches = (glob: string, id: string): boolean =>
      glob.endsWith('*') ? id.startsWith(glob.slice(0, -1)) : id === glob;
    return new Set(snapshot.tools.filter(({ id }) => agent.tools.some((glob) => matches(glob, id))));
  }),
);

/** The tools that an agent may see, in the snapshot's order. Worked out once for each snapshot. */
export function visibleTools(snapshot: Snapshot, agent: Agent): ReadonlySet<Tool> {
  return visibleIn(snapshot)(agent);
}
