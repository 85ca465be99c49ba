import type { Elicitation, ToolReply } from '#libs/contracts';
import { isJsonObject } from '#libs/json';
import { CAPABILITIES } from './era.js';
import { invalidParams, memberOf, type Message, RpcError } from './message.js';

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

/** A remote server's demand for a capability that this modern request did not declare either. */
export function capabilityFault({ meta }: Message, { error, receipt }: ToolReply): RpcError | undefined {
  const requiredCapabilities = error?.requiredCapabilities;
  if (!isJsonObject(requiredCapabilities)) return undefined;
  const lacking = Object.keys(requiredCapabilities).filter((name) => !memberOf(meta[CAPABILITIES], name));
  if (lacking.length === 0) return undefined;
  const message = `The tool needs a client with ${lacking.join(' and ')}, and the gateway passes on no such request.`;
  return new RpcError(400, 'missing_capability', message, { requiredCapabilities, receipt });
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
