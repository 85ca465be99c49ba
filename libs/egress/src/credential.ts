import type { FixedAuth } from '#libs/contracts';
import type { Plaintext } from '#libs/vault/unwrap';
import { addCredential, type Outgoing } from './outgoing.js';
import { Scrubber } from './scrubber.js';

export const UNCARRIABLE = 'holds a line break or another character that a header cannot carry';

/** What one agent shows one vendor. It is opened before the fence, and lives no longer than the call. */
export interface Credential {
  /** Goes on last, and anew for each request: a signature covers all of it. Gives the reason if it cannot. */
  putOn(outgoing: Outgoing): Promise<string | undefined>;
  /** Knows everything that has been put on a request so far. */
  scrubber(): Scrubber;
  /** Hears that the vendor answered 401. True if the next request would carry a newer token. Never throws. */
  renew(): Promise<boolean>;
}

/** A secret that is sent as it stands. */
export function fixedCredential(auth: FixedAuth, secret: Pick<Plaintext, 'reveal'>): Credential {
  return {
    putOn: (outgoing) =>
      Promise.resolve(
        addCredential(outgoing, auth, secret.reveal()) ? undefined : `secret ${auth.secret} ${UNCARRIABLE}`,
      ),
    scrubber: () => new Scrubber(auth, secret.reveal()),
    renew: () => Promise.resolve(false),
  };
}
