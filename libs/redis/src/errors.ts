import { messageOf, NotReady } from '#libs/contracts';

const OUTAGE_REPLY =
  /^(LOADING|OOM|READONLY|BUSY|MISCONF|MASTERDOWN|CLUSTERDOWN|TRYAGAIN|MOVED|ASK|NOREPLICAS|NOAUTH|UNBLOCKED)\b/;

/** `NotReady` for an outage, and a plain error for a command that Redis found wrong. */
export function errorOf(error: unknown): Error {
  const answered = error instanceof Error && error.name === 'ReplyError';
  // A reply error carries its command, and with it a caller's arguments.
  const cause = new Error(messageOf(error));
  return answered && !OUTAGE_REPLY.test(cause.message) ? cause : new NotReady('Redis cannot answer', cause);
}
