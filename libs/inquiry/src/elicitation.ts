import { errorBody, type Elicitation, type ToolReply } from '#libs/contracts';
import type { JsonObject } from '#libs/json';
import { ownApproval } from './approval.js';
import { type HeldState, HoldError, openState, signState } from './held-state.js';
import type { Asker, InquiryDeps } from './inquiry.js';
import { WAIT_MS_MAX } from './waits.js';

// The official client throws after ten rounds, and then the model would be told nothing.
const ROUNDS_MAX = 6;

export interface ElicitationSettings {
  /** Where a person decides an approval, with `{workspace}` and `{id}` to fill in. */
  approvalUrl?: string;
  stateSecret: string;
}

/** Makes a call for a client that can open a URL: a hold sends its user to the approval page, and then waits. */
export async function callWithElicitation(
  deps: InquiryDeps & ElicitationSettings,
  asker: Asker,
  { tool, args, idempotencyKey }: { tool: string; args: JsonObject; idempotencyKey?: string },
  elicitation: Elicitation,
  makeCall: () => Promise<ToolReply>,
): Promise<ToolReply> {
  const binding = { keyId: asker.key.id, tool, args };
  const held =
    elicitation.state === undefined
      ? undefined
      : await openState(deps.stateSecret, binding, elicitation.state);
  const round = (held?.round ?? 0) + 1;
  const anotherRound = async (
    { error, receipt }: Pick<HeldState, 'error' | 'receipt'>,
    page?: { url: string; message: string },
  ): Promise<ToolReply> => {
    const state = await signState(deps.stateSecret, binding, { format: 1, round, error, receipt });
    return { error, receipt, inputRequired: { state, page } };
  };

  if (held) {
    const { error, receipt } = held;
    if (elicitation.declined) return { error, receipt };
    const state = (await ownApproval(deps, asker, error.approvalId, 0))?.state;
    // Under an idempotency key the call is replayed. Without one it would ask to run a second time.
    if (state === 'spent' && idempotencyKey === undefined) {
      const message = `A call has already used approval ${error.approvalId}. Do not make this call again.`;
      return { error: errorBody('conflict', message) };
    }
    if (state === 'pending') {
      if (round > ROUNDS_MAX) return { error, receipt };
      await ownApproval(deps, asker, error.approvalId, WAIT_MS_MAX);
      // The call gets a request of its own. In what is left of this one, the client could give up on it.
      return anotherRound(held);
    }
  }

  const reply = await makeCall();
  const error = HoldError.safeParse(reply.error).data;
  if (!error || !reply.receipt || deps.approvalUrl === undefined || round > ROUNDS_MAX) return reply;
  return anotherRound(
    { error, receipt: reply.receipt },
    {
      url: deps.approvalUrl
        .replaceAll('{workspace}', asker.key.workspace)
        .replaceAll('{id}', error.approvalId),
      message: `This call to ${tool} needs approval from ${error.approvers.join(' and ')}. Open the request to decide it, or to pass it on.`,
    },
  );
}
