import { decide, type Ruling } from '#libs/admission';
import { type Call, newId, type Snapshot } from '#libs/contracts';
import { stringifyJson } from '#libs/json';
import type { PolicyTest } from './policy-tests.js';

const EXPECTATION_OF_CODE: Record<string, PolicyTest['expect']> = {
  policy_denied: 'deny',
  unknown_tool: 'hidden',
  invalid_arguments: 'invalid',
};

/** Puts a case through the policy service's own steps, with no rate limit. Gives why it fails, if it does. */
export async function failureOf(test: PolicyTest, snapshot: Snapshot): Promise<string | undefined> {
  const ruling = await decide(snapshot, callOf(test, snapshot), test.arguments, () => Promise.resolve(0));
  const got = resultOf(ruling);
  const { policies } = ruling.decision;
  if (got !== test.expect) {
    const by = policies.length > 0 ? ` by ${listOf(policies)}` : '';
    const told = ruling.kind === 'refused' ? `. The agent is told: ${ruling.error.message}` : '';
    return `expected ${test.expect}, got ${got}${by}${told}`;
  }
  if (test.policies && listOf(test.policies) !== listOf(policies))
    return `expected ${got} by ${listOf(test.policies)}, got it by ${listOf(policies)}`;
  return undefined;
}

function resultOf(ruling: Ruling): string {
  if (ruling.kind !== 'refused') return ruling.kind === 'held' ? 'hold' : 'allow';
  return EXPECTATION_OF_CODE[ruling.error.code] ?? ruling.error.code;
}

function listOf(policies: string[]): string {
  return JSON.stringify([...new Set(policies)].sort());
}

function callOf(test: PolicyTest, { workspace, env }: Snapshot): Call {
  return {
    v: 1,
    receiptId: newId('rcpt'),
    requestId: newId('req'),
    workspace,
    agent: test.agent,
    keyId: newId('key'),
    keyEnv: env,
    tool: test.tool,
    arguments: stringifyJson(test.arguments),
    replyTo: newId('rep'),
    receivedAt: Date.now(),
  };
}
