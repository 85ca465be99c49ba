import { createHash, createHmac } from 'node:crypto';
import { jwtVerify, SignJWT } from 'jose';
import { z } from 'zod';
import { ErrorBody, ReceiptSummary, Refusal } from '#libs/contracts';
import { type JsonObject, stableJson } from '#libs/json';

export const HoldError = ErrorBody.extend({
  code: z.literal('approval_required'),
  approvalId: z.string(),
  approvers: z.array(z.string()),
  expiresAt: z.iso.datetime(),
});

/** What a client carries from one round of a held call to the next. It grants nothing: policy decides anew. */
const HeldState = z.object({
  format: z.literal(1),
  round: z.int(),
  error: HoldError,
  receipt: ReceiptSummary,
});
export type HeldState = z.infer<typeof HeldState>;

/** The one call that a state is good for. */
export interface Binding {
  keyId: string;
  tool: string;
  args: JsonObject;
}

/** It expires with its approval. */
export function signState(secret: string, binding: Binding, state: HeldState): Promise<string> {
  return new SignJWT(state)
    .setProtectedHeader({ alg: 'HS256' })
    .setSubject(digestOf(binding))
    .setExpirationTime(new Date(state.error.expiresAt))
    .sign(keyOf(secret));
}

export async function openState(secret: string, binding: Binding, text: string): Promise<HeldState> {
  try {
    const { payload } = await jwtVerify(text, keyOf(secret), {
      algorithms: ['HS256'],
      subject: digestOf(binding),
    });
    return HeldState.parse(payload);
  } catch {
    throw new Refusal(
      'invalid_request',
      'The call has not run: its "requestState" has expired, or was not given for this key, tool and arguments. Leave it out.',
    );
  }
}

function digestOf({ keyId, tool, args }: Binding): string {
  return createHash('sha256')
    .update(stableJson([keyId, tool, args]))
    .digest('base64url');
}

// A key of its own, so that nothing handed to a client can pass for a service's token.
function keyOf(secret: string): Buffer {
  return createHmac('sha256', secret).update('counterfoil request state').digest();
}
