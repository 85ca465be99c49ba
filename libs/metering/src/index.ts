export { DropTally } from './drop-tally.js';
export { type Dropped, Meter } from './meter.js';
export { rollUp, totalsOf } from './roll-up.js';
