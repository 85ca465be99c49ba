import { compileCel, evaluateCel, matchesGlob } from '#libs/cel';
import { type Agent, oncePer, type Snapshot, type Tool } from '#libs/contracts';
import { attributesOf, type ToolAttributes } from './entities.js';
import { matchesTool } from './late.js';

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
const VARIABLES = Object.entries(SAMPLE).map(([name, fields]) => ({ name, fields: Object.keys(fields) }));

/** What is wrong with a `visible_when` expression, if anything can be told before it meets a tool. */
export function visibleWhenProblem(expression: string): string | undefined {
  const compiled = compileCel(expression, VARIABLES);
  if ('problem' in compiled) return compiled.problem;
  const result = compiled.program(SAMPLE);
  if ('value' in result) {
    return typeof result.value === 'boolean' ? undefined : 'The expression must give true or false.';
  }
  // Other failures, such as an index out of range, may be the sample's alone.
  return result.error.includes('no matching overload') ? `Wrong types: ${result.error}.` : undefined;
}

function meetsCondition(snapshot: Snapshot, { name, groups, visibleWhen }: Agent, tool: Tool): boolean {
  if (visibleWhen === undefined) return true;
  const result = evaluateCel(visibleWhen, {
    agent: { name, groups },
    tool: attributesOf(snapshot, tool),
    workspace: { name: snapshot.workspace, env: snapshot.env },
  });
  return 'value' in result && result.value === true;
}

const visibleIn = oncePer((snapshot: Snapshot) =>
  oncePer((agent: Agent): ReadonlySet<Tool> => {
    const reach = agent.opener ? [...visibleTools(snapshot, agent.opener)] : snapshot.tools;
    const listed = reach.filter((tool) => agent.tools.some((glob) => matchesTool(glob, tool)));
    return new Set(listed.filter((tool) => meetsCondition(snapshot, agent, tool)));
  }),
);

/** The tools that an agent may see, in the snapshot's order. Worked out once for each snapshot. */
export function visibleTools(snapshot: Snapshot, agent: Agent): ReadonlySet<Tool> {
  return visibleIn(snapshot)(agent.seesAs ?? agent);
}

/** An agent with no `models` sees none. */
export function isModelVisible({ models = [], opener }: Agent, modelName: string): boolean {
  if (opener && !isModelVisible(opener, modelName)) return false;
  return models.some((glob) => matchesGlob(glob, modelName));
}
