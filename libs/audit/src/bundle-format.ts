import { z } from 'zod';

// A bundle is JSON Lines: a head, then entries and calls, each after whatever it refers to.

const Proof = z.array(z.string()).max(64);
const Time = z.iso.datetime({ precision: 3 });

export const Proven = z.strictObject({ position: z.int().nonnegative(), leaf: z.string(), proof: Proof });
export type Proven = z.infer<typeof Proven>;

/** One call, or all that the ledger recorded from `from` up to, but not including, `to`. */
export const Scope = z.strictObject({
  receiptId: z.string().optional(),
  from: Time.optional(),
  to: Time.optional(),
});
export type Scope = z.infer<typeof Scope>;

export const BundleHead = z.strictObject({
  bundle: z.literal(1, 'this release reads format 1'),
  scope: Scope,
  checkpoint: z.string(),
  rotations: z.array(Proven),
  /** The entries on either side of the period. Their times show that it begins and ends there. */
  before: Proven.optional(),
  after: Proven.optional(),
  /** The latest expiry, which accounts for arguments that are past retention. */
  expiry: Proven.optional(),
  /** Consistency proofs from earlier checkpoints. */
  since: z.array(z.strictObject({ size: z.int(), proof: Proof })),
});
export type BundleHead = z.infer<typeof BundleHead>;

/** An entry about no call. One that applies a workspace comes with the compiled workspace. */
export const EntryRecord = z.strictObject({ entry: Proven, snapshot: z.string().optional() });
export type EntryRecord = z.infer<typeof EntryRecord>;

export const CallRecord = z.strictObject({
  call: z.array(Proven).min(1),
  stored: z.strictObject({ salt: z.string(), arguments: z.string() }).optional(),
});
export type CallRecord = z.infer<typeof CallRecord>;

export type BundleRecord = BundleHead | EntryRecord | CallRecord;
