import { CALL_VARIABLES } from '#libs/admission';
import { mayBeUnlisted } from '#libs/authz';
import { matchesGlob } from '#libs/cel';
import type { Connection, Limit, Tool } from '#libs/contracts';
import { checkExpression } from './expressions.js';
import { LimitSection } from './schema/limit.js';
import { didYouMean } from './words.js';
import type { Place } from './yaml/place.js';
import { draftOf } from './yaml/shape.js';

/** `tools` is absent where a mistake elsewhere leaves them unknown. */
export function compileLimits(section: Place, connections: Connection[], tools: Tool[] | undefined): Limit[] {
  if (!Array.isArray(section.value)) return [];
  return section.value.flatMap((written, index) => {
    const place = section.at(index);
    const { tool, per } = draftOf(place, LimitSection);
    const limited = tool === undefined ? [] : toolsMatching(place.at('tool'), tool, connections, tools);
    checkExpression(place.at('sum'), CALL_VARIABLES, limited);
    if (per !== 'workspace' && per !== 'agent') checkExpression(place.at('per'), CALL_VARIABLES, limited);
    return LimitSection.safeParse(written).data ?? [];
  });
}

function toolsMatching(
  place: Place,
  glob: string,
  connections: Connection[],
  tools: Tool[] | undefined,
): Tool[] {
  if (!tools) return [];
  const matching = tools.filter(({ id }) => matchesGlob(glob, id));
  const ids = tools.map(({ id }) => id);
  // Not a warning, as a misspelt limit would leave its tool with none.
  if (matching.length === 0 && !mayBeUnlisted(glob, connections))
    place.problem(`"${glob}" matches no tool${didYouMean(glob, ids)}`);
  return matching;
}
