import { matchesGlob, visibleWhenProblem } from '#libs/authz';
import { type Agent, microUsdOf, type Tool } from '#libs/contracts';
import { modelOf } from '#libs/route';
import type { Catalog } from './models.js';
import { AgentSection } from './schema/agent.js';
import { didYouMean } from './words.js';
import type { Place } from './yaml/place.js';
import { draftOf } from './yaml/shape.js';

/** `tools` is absent where a mistake elsewhere leaves them unknown. */
export function compileAgent(name: string, place: Place, tools: Tool[] | undefined, catalog: Catalog): Agent {
  const draft = draftOf(place, AgentSection);
  const { visible_when: visibleWhen, requests_per_minute: requestsPerMinute } = draft;
  const cause = visibleWhen === undefined ? undefined : visibleWhenProblem(visibleWhen);
  if (cause) place.at('visible_when').problem(cause);
  if (tools) draft.tools?.forEach((glob, index) => checkGlob(place.at('tools', index), glob, tools));
  const {
    models,
    tokens_per_minute: tokensPerMinute,
    budget_usd_month: budget,
    key_budget_usd_month: keyBudget,
  } = draft;
  models?.forEach((glob, index) => checkModelGlob(place.at('models', index), glob, catalog));
  return {
    name,
    groups: [...new Set(draft.groups)],
    tools: draft.tools ?? [],
    ...(draft.owner && { owner: draft.owner }),
    ...(draft.subjects && { subjects: draft.subjects }),
    ...(visibleWhen !== undefined && { visibleWhen }),
    ...(draft.discovery === 'progressive' && { discovery: draft.discovery }),
    ...(requestsPerMinute !== undefined && { requestsPerMinute }),
    ...(models && { models }),
    ...(tokensPerMinute !== undefined && { tokensPerMinute }),
    ...(budget !== undefined && { budgetMicroUsd: microUsdOf(budget) }),
    ...(keyBudget !== undefined && { keyBudgetMicroUsd: microUsdOf(keyBudget) }),
  };
}

export function checkGlob(place: Place, glob: string, tools: Tool[]): void {
  if (tools.some(({ id }) => matchesGlob(glob, id))) return;
  const known = new Set(tools.flatMap(({ id, connection }) => [id, `${connection}.*`]));
  place.warn(`"${glob}" matches no tool${didYouMean(glob, known)}`);
}

// Either glob may be the wider one, so each is tried against the other.
export function checkModelGlob(place: Place, glob: string, catalog: Catalog): void {
  const known = (catalog.models ?? []).flatMap(({ match, aliases }) => [match, ...aliases]);
  if (modelOf(catalog, glob) ?? known.some((name) => matchesGlob(glob, name))) return;
  place.warn(`"${glob}" matches no model${didYouMean(glob, known)}`);
}
