export { additionOf } from './additions.js';
export { answerQuery } from './queries.js';
export type { RecordingDeps } from './deps.js';
export { recordOutcome } from './record.js';
export { SnapshotArchive } from './snapshot-archive.js';
export { closeOrphans, sweepEvents, sweepWatches } from './watch/sweep.js';
export { GroupCommit } from './group-commit.js';
export { generateStorageKey, type StoredArguments, Strongbox } from './strongbox.js';
export { checkpointPusher, witnessAt } from './witness.js';
