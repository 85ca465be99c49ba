import { errorBody, newId } from '#libs/contracts';
import { ExactNumber } from '#libs/json';
import { callWithElicitation, Waits } from './index.js';

const approvalId = newId('apr');
const receipt = { id: newId('rcpt'), outcome: 'held', verification: 'unverified', trust: 'gateway_observed' };
const CALL = { tool: 'shop__createRefund', args: { amount: 9000, n: new ExactNumber('9007199254740993') } };

let approvalState, lifetimeMs, calls, deps;
beforeEach(() => {
  [approvalState, lifetimeMs, calls] = ['pending', 600_000, 0];
  deps = {
    approvals: { find: async () => ({ state: approvalState, request: { agent: 'support' } }) },
    ringOf: () => ({ isRevoked: async () => false }),
    waits: new Waits(4),
    approvalUrl: 'https://example.com/{workspace}/{id}',
    stateSecret: 's'.repeat(32),
  };
  // So that each wait ends at once, as though its time were up.
  deps.waits.drain();
});

function round(state = undefined, { keyId = 'key_1', ...call } = {}) {
  const asker = { key: { id: keyId, workspace: 'acme', agent: 'support' } };
  return callWithElicitation(deps, asker, { ...CALL, ...call }, { state, declined: false }, async () => {
    calls++;
    const expiresAt = new Date(Date.now() + lifetimeMs).toISOString();
    return {
      receipt,
      error: errorBody('approval_required', 'Held.', { approvalId, approvers: ['finance'], expiresAt }),
    };
  });
}

it("offers the page once, and gives the plain hold before the client's rounds run out", async () => {
  const replies = [await round()];
  while (replies.at(-1).inputRequired && replies.length < 10)
    replies.push(await round(replies.at(-1).inputRequired.state));
  expect(replies.flatMap(({ inputRequired }) => inputRequired?.page?.url ?? [])).toEqual([
    `https://example.com/acme/${approvalId}`,
  ]);
  expect(replies.at(-1)).toEqual({ receipt, error: replies[0].error });
  expect(calls).toBe(1);
});

it.each([
  ['key', { keyId: 'key_2' }],
  ['tool', { tool: 'shop__deleteOrder' }],
  ['arguments', { args: { amount: 9000, n: new ExactNumber('9007199254740992') } }],
])('refuses a state with another %s', async (_what, other) => {
  const { state } = (await round()).inputRequired;
  approvalState = 'approved';
  await expect(round(state, other)).rejects.toThrow('requestState');
  expect(calls).toBe(1);
});

it('refuses a state that is altered, expired or from another gateway', async () => {
  const { state } = (await round()).inputRequired;
  const [head, body, signature] = state.split('.');
  const altered = Buffer.from(Buffer.from(body, 'base64url').toString().replace('"round":1', '"round":0'));
  lifetimeMs = -1000;
  const expired = (await round()).inputRequired.state;
  for (const bad of [`${head}.${altered.toString('base64url')}.${signature}`, expired, ''])
    await expect(round(bad)).rejects.toThrow('requestState');
  deps.stateSecret = 't'.repeat(32);
  await expect(round(state)).rejects.toThrow('requestState');
});

it('does not ask again for a call that has run, unless a key would replay it', async () => {
  const { state } = (await round()).inputRequired;
  approvalState = 'spent';
  expect(await round(state)).toEqual({ error: expect.objectContaining({ code: 'conflict' }) });
  expect(calls).toBe(1);
  await round(state, { idempotencyKey: 'k' });
  expect(calls).toBe(2);
});

it('leaves a hold as it is where no page is configured', async () => {
  deps.approvalUrl = undefined;
  expect(await round()).toEqual({ receipt, error: expect.objectContaining({ approvalId }) });
});
