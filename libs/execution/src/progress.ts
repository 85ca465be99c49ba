import type { Progress, ProgressMessage } from '#libs/contracts';

/** Up to this many reports go out as they come. After them, one for each pause. */
const BURST = 100;
const PAUSE_MS = 100;
const MESSAGE_LENGTH_MAX = 1024;

export interface ProgressRelay {
  report: (progress: Progress) => void;
  /** Sends what was kept back, and nothing after that. */
  close(): void;
}

/** Passes a call's progress on in order. Of reports that come too fast, only the latest is kept. */
export function progressRelay(send: (message: ProgressMessage) => Promise<void>): ProgressRelay {
  let ordinal = 0;
  let keptBack: Progress | undefined;
  let pausing: NodeJS.Timeout | undefined;
  let isClosed = false;

  function flush(): void {
    clearTimeout(pausing);
    pausing = undefined;
    if (!keptBack) return;
    const { progress, total, message } = keptBack;
    keptBack = undefined;
    const shown = { progress, total, message: message?.slice(0, MESSAGE_LENGTH_MAX).toWellFormed() };
    // A lost report costs the call nothing.
    send({ v: 1, ordinal: ++ordinal, progress: shown }).catch(() => undefined);
    if (ordinal >= BURST && !isClosed) pausing = setTimeout(flush, PAUSE_MS);
  }

  return {
    report(progress) {
      if (isClosed) return;
      keptBack = progress;
      if (!pausing) flush();
    },
    close() {
      isClosed = true;
      flush();
    },
  };
}
