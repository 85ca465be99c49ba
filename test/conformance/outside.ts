const RESOURCES = 'no "resources" capability';
const PROMPTS = 'no "prompts" capability';
const INPUT = "an upstream's requests for input are not passed on";

/**
 * What the gateway does not advertise. A name is a scenario, or `scenario:check` where the rest of the scenario
 * applies. A last `*` stands for any ending. docs/mcp.md lists the same.
 */
export const OUTSIDE = {
  'resources-*': RESOURCES,
  'sep-2164-resource-not-found': RESOURCES,
  'caching:sep-2549-resources-*': RESOURCES,
  'prompts-*': PROMPTS,
  'caching:sep-2549-prompts-*': PROMPTS,
  'completion-complete': 'no "completions" capability',
  'logging-set-level': 'no "logging" capability',
  'tools-call-with-logging': 'no "logging" capability',
  'tools-call-sampling': INPUT,
  'tools-call-elicitation': INPUT,
  'elicitation-*': INPUT,
  'input-required-result-*': INPUT,
  'tasks-*': 'no tasks extension',
  'sep-2640-skills-*': 'no skills extension',
};

/** It falls under a pattern above, but asks for no input. */
export const INSIDE = ['input-required-result-unsupported-methods'];

/** The entry of `OUTSIDE` that covers `name`. */
export function entryFor(name: string): string | undefined {
  if (INSIDE.includes(name)) return undefined;
  return Object.keys(OUTSIDE).find((entry) =>
    entry.endsWith('*') ? name.startsWith(entry.slice(0, -1)) : name === entry,
  );
}
