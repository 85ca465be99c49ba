export { changesBetween, digestOf } from './changes.js';
export { diffOf } from './diff.js';
export { LOCK_BYTES_MAX, lockFileOf, LOCKED_TOOLS_MAX } from './file.js';
export { listingOf, nameFault } from './listing.js';
export { writeLock } from './write.js';
export { driftNoticeOf, driftOf, reportOn } from './drift.js';
