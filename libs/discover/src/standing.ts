import { needsDecision } from '#libs/admission';
import type { Snapshot, Tier, Tool, Trust } from '#libs/contracts';
import { ceilingOf, rankOf } from '#libs/evidence';
import { connectionOf } from '#libs/route';

/** The evidence that a call to a tool can come to have. */
export interface Standing {
  connection: string;
  tier: Tier;
  /** As its binding declares, or else its tier's. */
  ceiling: Trust;
  /** The vendor's signed webhook can verify a call, which is worth more than any tier's ceiling. */
  vendorSigned: boolean;
}

export interface Exclusion {
  reason: 'evidence_floor' | 'decision_required' | 'disconnected';
  message: string;
}

export function standingOf(snapshot: Snapshot, tool: Tool, declared?: Trust): Standing {
  const { name, tier } = connectionOf(snapshot, tool);
  // Native only: a tool that met this floor and not `gateway_observed` would turn the order of trust round.
  const isSigned = tier === 'native' && tool.effect?.webhook?.verifiedWhen !== undefined;
  return {
    connection: name,
    tier,
    ceiling: declared ?? ceilingOf(tier),
    vendorSigned: isSigned && declared === undefined,
  };
}

/** Why routing may not pick a tool, if it may not. */
export function exclusionOf(
  snapshot: Snapshot,
  tool: Tool,
  standing: Standing,
  floor: Trust,
  disconnected: ReadonlySet<string>,
): Exclusion | undefined {
  const { tier, ceiling, vendorSigned } = standing;
  if (rankOf(ceiling) > rankOf(ceilingOf(tier))) {
    const message = `Its binding declares ${ceiling}, but the ${tier} tier gives ${ceilingOf(tier)} at best.`;
    return { reason: 'evidence_floor', message };
  }
  if (!vendorSigned && rankOf(ceiling) < rankOf(floor))
    return { reason: 'evidence_floor', message: `It gives ${ceiling} at best, which is less than ${floor}.` };
  if (needsDecision(snapshot.env, connectionOf(snapshot, tool), tool)) {
    const message =
      'It is destructive and federated, so prod denies it until "decisions" records the choice.';
    return { reason: 'decision_required', message };
  }
  if (disconnected.has(tool.connection))
    return { reason: 'disconnected', message: 'An operator has disconnected its connection.' };
  return undefined;
}
