import { untilReady } from '#libs/async';
import { type Following, ProgressMessage } from '#libs/contracts';

const CANCEL_TRIED_MS = 5000;

/** Reads a call's progress entries, each once. */
export function progressReader(onProgress: NonNullable<Following['onProgress']>): (entry: string) => void {
  let last = 0;
  return (entry) => {
    const message = ProgressMessage.safeParse(JSON.parse(entry)).data;
    if (!message || message.ordinal <= last) return;
    last = message.ordinal;
    onProgress(message.progress);
  };
}

/** Waits for `reply` whatever the caller does, since a cancelled call still ends in a receipt. */
export async function cancellable<T>(
  reply: Promise<T>,
  cancelled: AbortSignal,
  cancel: () => Promise<void>,
): Promise<T> {
  // If Redis stays away the call runs on, and its receipt says so.
  const onAbort = (): void =>
    void untilReady(cancel, AbortSignal.timeout(CANCEL_TRIED_MS)).catch(() => undefined);
  if (cancelled.aborted) onAbort();
  cancelled.addEventListener('abort', onAbort);
  try {
    return await reply;
  } finally {
    cancelled.removeEventListener('abort', onAbort);
  }
}
