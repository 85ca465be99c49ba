import { mayBeUnlisted } from '#libs/authz';
import type { Capability, CapabilityBinding, Connection, Tool } from '#libs/contracts';
import { ceilingOf, rankOf } from '#libs/evidence';
import { BindingSection, CapabilitySection } from './schema/capability.js';
import { didYouMean } from './words.js';
import type { Place } from './yaml/place.js';
import { draftOf } from './yaml/shape.js';

const CAPABILITIES_MAX = 1000;

/** `tools` is absent where a mistake elsewhere leaves them unknown. */
export function compileCapabilities(
  section: Place,
  connections: Connection[],
  tools: Tool[] | undefined,
): Capability[] {
  if (section.keys.length > CAPABILITIES_MAX) section.problem(`there may be at most ${CAPABILITIES_MAX}`);
  const known = tools && new Map(tools.map((tool) => [tool.id, tool]));
  return section.keys.map((name) => {
    const { description = '', keywords = [] } = draftOf(section.at(name), CapabilitySection);
    const bindings = bindingsOf(section.at(name, 'bindings'), connections, known);
    return { name, description, keywords, bindings };
  });
}

function bindingsOf(list: Place, connections: Connection[], known?: Map<string, Tool>): CapabilityBinding[] {
  if (!Array.isArray(list.value)) return [];
  const bound = new Set<string>();
  return list.value.flatMap((_, index) => {
    const place = list.at(index);
    const { tool: id, ceiling } = draftOf(place, BindingSection);
    if (id === undefined) return [];
    const tool = known?.get(id);
    if (mayBeUnlisted(id, connections)) return [];
    if (known && !tool) place.at('tool').problem(`there is no tool "${id}"${didYouMean(id, known.keys())}`);
    else if (bound.has(id)) place.at('tool').problem(`"${id}" is already bound to this capability`);
    bound.add(id);
    const tier = connections.find(({ name }) => name === tool?.connection)?.tier;
    if (ceiling && tier && rankOf(ceiling) > rankOf(ceilingOf(tier))) {
      const cause = `${ceiling} is above ${ceilingOf(tier)}, the ceiling of the ${tier} tier`;
      place.at('ceiling').warn(`${cause}, so routing leaves this binding out`);
    }
    return { tool: id, ...(ceiling && { ceiling }) };
  });
}
