import type { Ending } from '#libs/contracts';
import { objectIn } from '#libs/ledger';

// Parsing holds up every other receipt, and an answer about one object is short.
const BODY_LENGTH_MAX = 64 * 1024;

/** The top-level `id` of a successful answer, which is how most vendors name what they have made. */
export function objectIdIn({ outcome, result }: Ending): string | undefined {
  if (outcome !== 'succeeded' || result?.encoding !== 'json' || result.body.length > BODY_LENGTH_MAX)
    return undefined;
  const id = objectIn(result.body)?.id;
  return typeof id === 'string' || Number.isSafeInteger(id) ? String(id) : undefined;
}
