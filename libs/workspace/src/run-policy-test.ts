import { dryRun } from '#libs/admission';
import type { Snapshot } from '#libs/contracts';
import type { PolicyTest } from './policy-tests.js';

/** Gives why a case fails, if it does. */
export async function failureOf(test: PolicyTest, snapshot: Snapshot): Promise<string | undefined> {
  const { disposition: got, ruling } = await dryRun(snapshot, { ...test, args: test.arguments });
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

function listOf(policies: string[]): string {
  return JSON.stringify([...new Set(policies)].sort());
}
