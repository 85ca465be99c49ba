import type { Receipt } from '#libs/contracts';

/** How a call reads wherever it is shown, if "succeeded" alone would claim more than is known. */
export function statementOf({
  tier,
  outcome,
  verification,
}: Pick<Receipt, 'tier' | 'outcome' | 'verification'>): string | undefined {
  const isHearsay = tier === 'federated' && outcome === 'succeeded' && verification !== 'contradicted';
  return isHearsay ? 'executed, not verified' : undefined;
}
