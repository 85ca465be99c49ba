const KIB = 1024;

export const CONTEXT_BYTES_MAX = 256 * KIB;
export const CONTEXT_DEPTH_MAX = 32;
/** A signal's data, and a work item's data or result. */
export const DATA_BYTES_MAX = 16 * KIB;
export const REASON_LENGTH_MAX = 500;

export const RUNS_MAX = 200;
export const WORK_ITEMS_MAX = 100;
/** Past this many events, reads aside, a case takes only what ends it. */
export const CHANGES_MAX = 10_000;
export const SUB_CASE_DEPTH_MAX = 4;
/** Below one case, at all depths together. */
export const SUB_CASES_MAX = 100;
