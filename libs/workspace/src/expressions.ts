import { outlineOf } from '#libs/authz';
import { celPaths, type CelVariables, compileCel } from '#libs/cel';
import type { Tool } from '#libs/contracts';
import { didYouMean } from './words.js';
import type { Place } from './yaml/place.js';

/** Checks the CEL at `place`, if there is any, and that each of `tools` has the arguments that it reads. */
export function checkExpression(place: Place, variables: CelVariables, tools: Tool[]): void {
  if (typeof place.value !== 'string') return;
  const compiled = compileCel(place.value, variables);
  if ('problem' in compiled) return place.problem(compiled.problem);
  for (const [variable, ...steps] of celPaths(place.value)) {
    const [cause] = variable === 'args' ? tools.flatMap((tool) => missingArgument(tool, steps) ?? []) : [];
    if (cause) place.problem(cause);
  }
}

function missingArgument(tool: Tool, steps: string[]): string | undefined {
  const inputSchema = tool.withheld?.schema ?? tool.inputSchema;
  let schema: unknown = inputSchema;
  for (const [at, step] of steps.entries()) {
    const { properties, listsProperties, others } = outlineOf(schema, inputSchema);
    if (properties.has(step)) schema = properties.get(step);
    else if (!listsProperties || others.length > 0) return undefined;
    else
      return `${tool.id} has no argument ${steps.slice(0, at + 1).join('.')}${didYouMean(step, properties.keys())}`;
  }
  return undefined;
}
