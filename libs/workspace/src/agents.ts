import { matchesGlob, visibleWhenProblem } from '#libs/authz';
import type { Agent, Tool } from '#libs/contracts';
import { AgentSection } from './schema/agent.js';
import { didYouMean } from './words.js';
import type { Place } from './yaml/place.js';
import { draftOf } from './yaml/shape.js';

/** `tools` is absent where a mistake elsewhere leaves them unknown. */
export function compileAgent(name: string, place: Place, tools: Tool[] | undefined): Agent {
  const draft = draftOf(place, AgentSection);
  const { visible_when: visibleWhen, requests_per_minute: requestsPerMinute } = draft;
  const cause = visibleWhen === undefined ? undefined : visibleWhenProblem(visibleWhen);
  if (cause) place.at('visible_when').problem(cause);
  if (tools) draft.tools?.forEach((glob, index) => checkGlob(place.at('tools', index), glob, tools));
  return {
    name,
    groups: [...new Set(draft.groups)],
    tools: draft.tools ?? [],
    ...(visibleWhen !== undefined && { visibleWhen }),
    ...(requestsPerMinute !== undefined && { requestsPerMinute }),
  };
}

function checkGlob(place: Place, glob: string, tools: Tool[]): void {
  if (tools.some(({ id }) => matchesGlob(glob, id))) return;
  const known = new Set(tools.flatMap(({ id, connection }) => [id, `${connection}.*`]));
  place.warn(`"${glob}" matches no tool${didYouMean(glob, known)}`);
}
