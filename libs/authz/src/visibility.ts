import { celType, isCelError } from '@bufbuild/cel';
import { type Agent, oncePer, type Snapshot, type Tool } from '#libs/contracts';
import { compileCel } from './cel.js';
import { attributesOf, type ToolAttributes } from './entities.js';
import { matchesGlob } from './glob.js';

const SAMPLE = {
  agent: { name: 'support', groups: ['support'] },
  tool: {
    id: 'shop.getOrder',
    name: 'getOrder',
    connection: 'shop',
    method: 'GET',
    path: '/orders/{id}',
    tags: ['orders'],
    read_only: true,
    destructive: false,
    tier: 'native',
  } satisfies ToolAttributes,
  workspace: { name: 'acme', env: 'prod' },
};
const VARIABLES = new Map(Object.entries(SAMPLE).map(([name, fields]) => [name, Object.keys(fields)]));

/** What is wrong with a `visible_when` expression, if anything can be told before it meets a tool. */
export function visibleWhenProblem(expression: string): string | undefined {
  const compiled = compileCel(expression, VARIABLES);
  if ('problem' in compiled) return compiled.problem;
  const result = compiled.program(SAMPLE);
  if (typeof result === 'boolean') return undefined;
  if (!isCelError(result))
    return `The expression must give true or false, but gives ${celType(result).name}.`;
  // Other failures, such as an index out of range, may be the sample's alone.
  return result.message.includes('no matching overload') ? `Wrong types: ${result.message}.` : undefined;
}

function conditionOf(snapshot: Snapshot, { name, groups, visibleWhen }: Agent): (tool: Tool) => boolean {
  if (visibleWhen === undefined) return () => true;
  const compiled = compileCel(visibleWhen, VARIABLES);
  if ('problem' in compiled) return () => false;
  const workspace = { name: snapshot.workspace, env: snapshot.env };
  return (tool) =>
    compiled.program({ agent: { name, groups }, tool: attributesOf(snapshot, tool), workspace }) === true;
}

const visibleIn = oncePer((snapshot: Snapshot) =>
  oncePer((agent: Agent): ReadonlySet<Tool> => {
    const listed = snapshot.tools.filter(({ id }) => agent.tools.some((glob) => matchesGlob(glob, id)));
    return new Set(listed.filter(conditionOf(snapshot, agent)));
  }),
);

/** The tools that an agent may see, in the snapshot's order. Worked out once for each snapshot. */
export function visibleTools(snapshot: Snapshot, agent: Agent): ReadonlySet<Tool> {
  return visibleIn(snapshot)(agent);
}
