import { matchesGlob } from '#libs/cel';
import { type CaseDefinition, type CaseRecord, Refusal } from '#libs/contracts';
import { type JsonObject, parseJson } from '#libs/json';
import { allows, grantsOfIntents } from './grants.js';
import { openCase, type Opening } from './lifecycle.js';
import { SUB_CASE_DEPTH_MAX, SUB_CASES_MAX } from './limits.js';
import { type Actor, logChange, mustTakeChanges, type Turn } from './turn.js';

/** The first right that `child` gives a worker and `parent` gives none, in words. */
export function excessOver(parent: CaseDefinition, child: CaseDefinition): string | undefined {
  const grants = grantsOfIntents(parent.bindings.flatMap(({ intents }) => intents));
  for (const binding of child.bindings) {
    const intent = binding.intents.find((each) => !allows(grants, each));
    if (intent) return `the intent ${intent}`;
    for (const kind of ['tools', 'models'] as const) {
      for (const glob of binding[kind]) {
        // Read as text, a glob's "*" is matched only by a "*", so a match means that it is no wider.
        const givers = parent.bindings.filter((each) => each[kind].some((wide) => matchesGlob(wide, glob)));
        if (givers.length === 0) return `the ${kind} ${glob}`;
        const budget = binding.budgetMicroUsd ?? Infinity;
        if (givers.every(({ budgetMicroUsd = Infinity }) => budgetMicroUsd < budget))
          return `a larger budget for ${glob}`;
      }
    }
  }
  return undefined;
}

/** Opens a case below `parent`, with its scope. `top` is the case that has no ancestors, and may be the parent. */
export function spawn(
  parent: Turn,
  top: CaseRecord,
  actor: Actor,
  opening: Pick<Opening, 'definition' | 'snapshotVersion' | 'opener' | 'context'>,
): Turn {
  mustTakeChanges(parent);
  const { id, workspace, env, ancestors, scope } = parent.record;
  if (ancestors.length >= SUB_CASE_DEPTH_MAX)
    throw new Refusal('conflict', `Sub-cases go ${SUB_CASE_DEPTH_MAX} deep, and no deeper.`);
  if (top.descendants >= SUB_CASES_MAX)
    throw new Refusal('conflict', `One case can have ${SUB_CASES_MAX} cases below it, and no more.`);
  const excess = actor.runId && excessOver(parent.definition, opening.definition);
  if (excess) {
    const fault = `A ${opening.definition.name} case gives its workers ${excess}, and this case does not`;
    throw new Refusal('forbidden', `${fault}, so a worker cannot open one.`);
  }
  const child = openCase(actor, {
    ...opening,
    workspace,
    env,
    ancestors: [...ancestors, id],
    scope: parseJson(scope) as JsonObject,
    now: parent.now,
  });
  top.descendants++;
  logChange(parent, actor, 'sub_case_opened', {
    subCaseId: child.record.id,
    definition: opening.definition.name,
  });
  return child;
}
