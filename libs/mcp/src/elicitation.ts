import type { Elicitation, ToolReply } from '#libs/contracts';
import { isJsonObject } from '#libs/json';
import { CAPABILITIES } from './era.js';
import { invalidParams, memberOf, type Message } from './message.js';

const REQUEST_NAME = 'approval';

/** Undefined unless this modern request declares URL elicitation. */
export function elicitationIn({ params, meta }: Message): Elicitation | undefined {
  if (!isJsonObject(memberOf(meta[CAPABILITIES], 'elicitation', 'url'))) return undefined;
  const state = params.requestState ?? undefined;
  if (state !== undefined && typeof state !== 'string')
    throw invalidParams('"requestState" must be a string.');
  const action = memberOf(params.inputResponses, REQUEST_NAME, 'action');
  return { state, declined: action !== undefined && action !== 'accept' };
}

export function inputRequiredResultOf({ state, page }: NonNullable<ToolReply['inputRequired']>): object {
  return {
    resultType: 'input_required',
    inputRequests: page && {
      [REQUEST_NAME]: { method: 'elicitation/create', params: { mode: 'url', ...page } },
    },
    requestState: state,
  };
}
