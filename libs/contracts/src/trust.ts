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
