import type { Snapshot } from '#libs/contracts';
import { SnapshotCache } from '#libs/store';
import type { ServiceContext } from './service.js';

/** Loads every workspace's snapshot, and follows them until the service stops. */
export async function watchSnapshots(
  { link, partitions, log, onStop }: ServiceContext,
  prepare?: (snapshot: Snapshot) => void,
): Promise<SnapshotCache> {
  const snapshots = new SnapshotCache({ link, partitions, log, prepare });
  await snapshots.start();
  onStop(() => snapshots.stop());
  return snapshots;
}
