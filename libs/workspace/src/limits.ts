import { CALL_VARIABLES } from '#libs/admission';
import { matchesGlob } from '#libs/cel';
import type { Limit, Tool } from '#libs/contracts';
import { checkExpression } from './expressions.js';
import { LimitSection } from './schema/limit.js';
import { didYouMean } from './words.js';
import type { Place } from './yaml/place.js';

/** `tools` is absent where a mistake elsewhere leaves them unknown. */
export function compileLimits(section: Place, tools: Tool[] | undefined): Limit[] {
  if (!Array.isArray(section.value)) return [];
  return section.value.flatMap((written, index) => {
    const limit = LimitSection.safeParse(written).data;
    if (!limit) return [];
    const place = section.at(index);
    const limited = tools?.filter(({ id }) => matchesGlob(limit.tool, id));
    // Not a warning, as a misspelt limit would leave its tool with none.
    if (limited?.length === 0) {
      const hint = didYouMean(limit.tool, tools?.map(({ id }) => id) ?? []);
      place.at('tool').problem(`"${limit.tool}" matches no tool${hint}`);
    }
    checkExpression(place.at('sum'), CALL_VARIABLES, limited ?? []);
    if (limit.per !== 'workspace' && limit.per !== 'agent')
      checkExpression(place.at('per'), CALL_VARIABLES, limited ?? []);
    return [limit];
  });
}
