import type { Posted } from './post.js';

const QUOTED_LENGTH_MAX = 2000;

/** Why an exchange gave no result, as a clause. It may quote the server, so it is not for the ledger. */
export function refusalOf(posted: Posted): string {
  if (posted.kind !== 'answered') return posted.reason;
  const { status, error, bodyFault, unfollowed } = posted;
  if (error) {
    const quoted = error.message.slice(0, QUOTED_LENGTH_MAX).toWellFormed();
    return `the server answered with error ${error.code ?? status}${quoted && `: ${quoted}`}`;
  }
  if (status === 401 || status === 403) return `the server did not accept the credential (HTTP ${status})`;
  if (unfollowed) return `the server's redirect was not followed because ${unfollowed}`;
  if (status >= 300) return `the server answered HTTP ${status}`;
  return bodyFault ?? "the server's answer held no reply that the gateway could read";
}
