import { z } from 'zod';

/** Weakest first. */
export const Trust = z.enum([
  'untrusted',
  'broker_attested',
  'connector_attested',
  'gateway_observed',
  'vendor_signed',
]);
export type Trust = z.infer<typeof Trust>;

export const Tier = z.enum(['native', 'trusted_worker', 'federated']);
export type Tier = z.infer<typeof Tier>;

/** For a call that was sent, or may have been. The gateway cannot see what a third party does with one. */
export function transportTrustOf(tier: Tier | undefined): Trust {
  return tier === 'federated' ? 'untrusted' : 'gateway_observed';
}
