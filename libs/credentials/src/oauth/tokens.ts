import { z } from 'zod';
import type { Envelope } from '#libs/vault';
import { Plaintext } from '#libs/vault/unwrap';

const REFRESH_EARLY_MS_MAX = 60_000;

const secret = z.string().transform((text) => new Plaintext(text));

/** What a grant's record holds, once it is open. */
const Tokens = z.object({
  format: z.literal(1),
  fingerprint: z.string(),
  access: secret,
  refresh: secret.optional(),
  obtainedAt: z.int(),
  expiresAt: z.int().optional(),
  /** They took the place of a token that the vendor answered 401 to. */
  afterRefusal: z.boolean().optional(),
});
export type Tokens = z.infer<typeof Tokens>;

export function tokensIn(opened: Plaintext): Tokens {
  return Tokens.parse(JSON.parse(opened.reveal()));
}

export function sealTokens(envelope: Envelope, { access, refresh, ...facts }: Tokens): string {
  // The facts come last, since a record shows its last four characters.
  return JSON.stringify(
    envelope(JSON.stringify({ access: access.reveal(), refresh: refresh?.reveal(), ...facts })),
  );
}

/** A token is replaced a minute early, or in the last quarter of a short life, so that it lasts the call. */
export function isDue({ obtainedAt, expiresAt }: Tokens, now: number): boolean {
  if (expiresAt === undefined) return false;
  return now >= expiresAt - Math.min(REFRESH_EARLY_MS_MAX, (expiresAt - obtainedAt) / 4);
}

export function hasExpired({ expiresAt = Infinity }: Tokens, now: number): boolean {
  return now >= expiresAt;
}
