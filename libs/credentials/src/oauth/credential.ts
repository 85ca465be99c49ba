import type { Connection, OAuthClient } from '#libs/contracts';
import { type Credential, Scrubber } from '#libs/egress';
import type { Caller, SecretDeps } from '../secret.js';
import { type Client, openClient } from './client.js';
import type { Refresher } from './refresher.js';
import type { Tokens } from './tokens.js';

/** A vendor that refuses a token just after it refused the one before is not asking for a third. */
const RENEWAL_GAP_MS = 10_000;

type Deps = SecretDeps & { refresher: Refresher };

export async function oauthCredential(
  deps: Deps,
  connection: Connection,
  auth: OAuthClient,
  caller: Caller,
): Promise<Credential> {
  const client = await openClient(deps, connection, auth, caller);
  let tokens = await deps.refresher.tokens(client);
  const held = [tokens];
  return {
    putOn({ headers }) {
      headers.authorization = `Bearer ${tokens.access.reveal()}`;
      return Promise.resolve(undefined);
    },
    scrubber: () => scrubberOver(client, held),
    async renew() {
      const refused = tokens;
      if (refused.afterRefusal && Date.now() - refused.obtainedAt < RENEWAL_GAP_MS) return false;
      // The 401 is this call's answer. Whatever stops a refresh will be the next call's.
      tokens = await deps.refresher.tokens(client, refused).catch(() => refused);
      held.push(tokens);
      return tokens.obtainedAt !== refused.obtainedAt;
    },
  };
}

export async function oauthScrubber(
  deps: Deps,
  connection: Connection,
  auth: OAuthClient,
  caller: Caller,
): Promise<Scrubber> {
  const client = await openClient(deps, connection, auth, caller);
  const { tokens } = await deps.refresher.find(client);
  return scrubberOver(client, tokens ? [tokens] : []);
}

function scrubberOver({ secret }: Client, held: Tokens[]): Scrubber {
  const secrets = [secret, ...held.flatMap(({ access, refresh }) => [access, refresh])];
  return Scrubber.of(secrets.map((each) => each?.reveal() ?? ''));
}
