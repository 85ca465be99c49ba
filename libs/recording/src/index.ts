export { additionOf } from './additions.js';
export { answerQuery } from './queries.js';
export { recordOutcome, type RecordingDeps } from './record.js';
export { GroupCommit } from './group-commit.js';
export { generateStorageKey, type StoredArguments, Strongbox } from './strongbox.js';
export { checkpointPusher, witnessAt } from './witness.js';
