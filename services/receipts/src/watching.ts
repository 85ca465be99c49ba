import { setImmediate } from 'node:timers/promises';
import { repeat } from '#libs/async';
import { NotReady } from '#libs/contracts';
import { closeOrphans, type RecordingDeps, sweepEvents, sweepWatches } from '#libs/recording';
import type { ServiceContext } from '#libs/runtime';

/** Starts the sweeps that make up for lost errands and lost calls, and end checks at their deadline. */
export function keepWatching(deps: RecordingDeps, { log, onStop }: ServiceContext): void {
  const onFault = (err: unknown): void => {
    // Readiness reports an outage.
    if (!(err instanceof NotReady)) log.error({ err }, 'checking effects failed');
  };
  let stopping = false;
  const sweeps = [
    repeat(
      1000,
      async () => {
        // SQLite answers without yielding, so the wait lets calls through between pages.
        while (!stopping && (await sweepWatches(deps, onFault))) await setImmediate();
      },
      onFault,
    ),
    repeat(2000, () => closeOrphans(deps), onFault),
    repeat(60_000, () => sweepEvents(deps), onFault),
  ];
  onStop(() => {
    stopping = true;
    return Promise.all(sweeps.map((sweep) => sweep.stop()));
  });
}
