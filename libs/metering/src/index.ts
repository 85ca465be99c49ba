export { type Dropped, Meter } from './meter.js';
export { rollUp, totalsOf } from './roll-up.js';
