import type { Errand, JobQueue, LostCalls, Ring } from '#libs/contracts';
import type { HoldingTable, LedgerReader, LedgerWriter, VendorEventTable, WatchTable } from '#libs/sql';
import type { GroupCommit } from './group-commit.js';
import type { SnapshotArchive } from './snapshot-archive.js';
import type { Strongbox } from './strongbox.js';

export interface RecordingDeps {
  ringOf: (partition: number) => Ring;
  lostCalls: LostCalls;
  holdings: HoldingTable;
  commits: GroupCommit;
  reader: LedgerReader;
  writer: LedgerWriter;
  strongbox: Strongbox;
  snapshots: SnapshotArchive;
  watches: WatchTable;
  events: VendorEventTable;
  errands: JobQueue<Errand>;
}
