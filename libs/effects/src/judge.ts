import { evaluateCel } from '#libs/cel';
import type { Conditions, Connection, Effect, EvidenceSource, Finding, Trust } from '#libs/contracts';
import { weigh, weightOf } from '#libs/evidence';
import { type Known, reads } from './variables.js';

export type Judged =
  | { finding: Finding; trust: Trust; condition: string }
  /** No condition held. `doubt` goes in the ledger, so it quotes no value. */
  | { doubt: string };

/** What one source shows of a call's effect. A contradiction is looked for first. */
export function judge(
  effect: Effect,
  { tier, trustedWorker }: Connection,
  source: EvidenceSource,
  known: Known,
): Judged {
  const { verifiedWhen, contradictedWhen } = conditionsFor(effect, source);
  const weight = weightOf(tier, source, trustedWorker?.mayVerify);
  let doubt = 'no condition held';
  for (const [said, condition] of [
    ['contradicts', contradictedWhen],
    ['confirms', verifiedWhen],
    ['inconclusive', source === 'readback' ? effect.attestedWhen : undefined],
  ] as const) {
    if (condition === undefined) continue;
    const result = evaluateCel(condition, known);
    if ('error' in result || typeof result.value !== 'boolean')
      doubt = `\`${condition}\` could not be evaluated`;
    else if (result.value) return { finding: weigh(said, weight), trust: weight.trust, condition };
  }
  return { doubt };
}

/** The conditions that `source` can settle. One that reads the read-back waits for it, even if it could do without. */
export function conditionsFor(effect: Effect, source: EvidenceSource): Conditions {
  if (source === 'webhook') return effect.webhook ?? {};
  // Absence at the vendor settles nothing: the request may still be on its way.
  if (source === 'lookup') return { verifiedWhen: effect.lookup?.foundWhen };
  const ifDue = (condition: string | undefined): string | undefined =>
    reads(condition, 'readback') === (source === 'readback') ? condition : undefined;
  return { verifiedWhen: ifDue(effect.verifiedWhen), contradictedWhen: ifDue(effect.contradictedWhen) };
}
