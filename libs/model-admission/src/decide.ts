import { authorizeModel, isModelVisible } from '#libs/authz';
import { budgetsOf } from '#libs/budget';
import {
  type Agent,
  type Bounds,
  boundsOf,
  describeUnsized,
  type ErrorBody,
  type ModelCallMessage,
  type ModelPermit,
  Refusal,
  type Snapshot,
  worstCaseOf,
} from '#libs/contracts';
import { assertReachable } from '#libs/llm';
import { type Model, modelNamesOf, modelOf, providerOf } from '#libs/route';

const OUTPUT_TOKENS_DEFAULT = 4096;

export type Ruling = { permit: ModelPermit } | { error: ErrorBody };

/** Policy's checks of one model, in order. One script then takes what it needs from rates and budgets. */
export function decide(snapshot: Snapshot, agent: Agent, call: ModelCallMessage, name: string): Ruling {
  try {
    return { permit: permitFor(snapshot, agent, call, name) };
  } catch (error) {
    if (error instanceof Refusal) return { error: error.body };
    throw error;
  }
}

/** Those of `names` that the agent may call: by default, every name that the workspace spells out. */
export function callableModels(
  snapshot: Snapshot,
  agent: Agent,
  names = [...modelNamesOf(snapshot), ...(agent.models ?? []).filter((glob) => !glob.includes('*'))],
): string[] {
  return [...new Set(names)].filter((name) => !(allowedModel(snapshot, agent, name) instanceof Refusal));
}

function permitFor(snapshot: Snapshot, agent: Agent, call: ModelCallMessage, name: string): ModelPermit {
  const { id, workspace, keyId, endpoint, size } = call;
  const model = allowedModel(snapshot, agent, name);
  if (model instanceof Refusal) throw model;
  const { dialect } = providerOf(snapshot, model);
  assertReachable(endpoint, dialect);

  const { price, ceilings, outputTokensDefault } = model.entry;
  const cap = outputTokensDefault ?? OUTPUT_TOKENS_DEFAULT;
  const bounds = boundsOf(size, cap, ceilings);
  const budgeted = Object.values<number | undefined>(budgetsOf(snapshot, agent)).some(
    (each) => each !== undefined,
  );
  if (budgeted && endpoint !== 'count_tokens') assertBounded(model, bounds);
  const reservedTokens = bounds.inputTokens + bounds.outputTokens;
  if (reservedTokens > (agent.tokensPerMinute ?? Infinity)) {
    const fault = `This call could use ${reservedTokens} tokens, and the agent may use ${String(agent.tokensPerMinute)} a minute`;
    throw new Refusal('rate_limited', `${fault}. Shorten it, or lower its output cap.`, { retryable: false });
  }

  // A cap can cut an answer short, so none is added unless something rests on it.
  const capped = budgeted || agent.tokensPerMinute !== undefined || dialect === 'anthropic';
  return {
    format: 1,
    traceparent: call.traceparent,
    id,
    workspace,
    agent: call.agent,
    keyId,
    work: call.work,
    endpoint,
    model: call.model,
    size,
    snapshotVersion: snapshot.version,
    decidedAt: Date.now(),
    served: model.name,
    outputTokensDefault: capped ? cap : outputTokensDefault,
    reservedMicroUsd: price ? worstCaseOf(bounds, price) : bounds.feeMicroUsd,
    reservedTokens,
    feeMicroUsd: bounds.feeMicroUsd,
  };
}

function allowedModel(snapshot: Snapshot, agent: Agent, name: string): Model | Refusal {
  const model = modelOf(snapshot, name);
  // A hidden model and a missing one share this branch, so nothing tells them apart.
  if (!model || !isModelVisible(agent, name))
    return new Refusal('unknown_model', 'There is no such model for this key.', { param: 'model' });
  // An alias is no way round a policy on the model, and needs no permit of its own, but can be forbidden.
  const onAlias = name === model.name ? undefined : authorizeModel(snapshot, agent, name);
  const verdict =
    onAlias?.kind === 'deny' && onAlias.policies.length > 0
      ? onAlias
      : authorizeModel(snapshot, agent, model.name);
  return verdict.kind === 'allow' ? model : new Refusal('policy_denied', verdict.reason);
}

function assertBounded({ entry }: Model, { uncovered: [unsized] }: Bounds): void {
  if (!entry.price) {
    const advice = `An operator can set "price" on the model entry "${entry.match}".`;
    throw new Refusal(
      'cost_unknown',
      `This model has no price, so it cannot be called under a budget. ${advice}`,
    );
  }
  if (unsized) {
    const advice = `An operator can set "ceilings.${unsized.cause}" on the model entry "${entry.match}".`;
    const fault = `Under a budget a call's cost must have a bound, and ${describeUnsized(unsized)}`;
    throw new Refusal('cost_unknown', `${fault}. ${advice}`, { param: unsized.field });
  }
}
