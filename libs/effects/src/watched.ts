import type { Connection, EndingFacts, Tool } from '#libs/contracts';

// A resend may be the first to arrive, so it must not come long after the agent asked.
const RESEND_FOR_MS = 2 * 60_000;

/** A call's tool and connection, in the snapshot that allowed it. */
export interface Watched {
  tool: Tool;
  connection: Connection;
}

export function isWatched({ tool, connection }: Watched): boolean {
  return tool.effect !== undefined || (connection.idempotency !== undefined && !tool.readOnly);
}

/** When the checks of a call that ended so must stop, if it has any. Times are in milliseconds. */
export function checkUntilOf(
  watched: Watched,
  outcome: EndingFacts['outcome'],
  endedAt: number,
): number | undefined {
  const { readback, lookup, webhook, deadlineMs = RESEND_FOR_MS } = watched.tool.effect ?? {};
  const resendable = watched.connection.idempotency !== undefined && !watched.tool.readOnly;
  const awaited =
    outcome === 'succeeded'
      ? readback !== undefined || webhook?.verifiedWhen !== undefined
      : outcome === 'unknown' && (resendable || lookup !== undefined || webhook !== undefined);
  return awaited ? endedAt + deadlineMs : undefined;
}

/** The last moment at which a call that was taken in at `receivedAt` may be sent again. 0 if it never may. */
export function resendUntilOf({ tool, connection }: Watched, receivedAt: number, sentAt: number): number {
  if (!connection.idempotency || tool.readOnly) return 0;
  // It must be answered before the vendor forgets the key.
  return Math.min(
    sentAt + RESEND_FOR_MS,
    receivedAt + connection.idempotency.windowMs - connection.timeoutMs,
  );
}
