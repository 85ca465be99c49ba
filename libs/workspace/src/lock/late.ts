import { toolsNamedBy } from '#libs/authz';
import type { Policy, Tool } from '#libs/contracts';

/** Whoever names a tool in a policy has seen it, so from then on agents' globs match it. */
export function withNamedTools(tools: Tool[], policies: Policy[]): Tool[] {
  if (!tools.some(({ late }) => late)) return tools;
  const named = toolsNamedBy(policies);
  return tools.map((tool) => (tool.late && named.has(tool.id) ? { ...tool, late: undefined } : tool));
}
