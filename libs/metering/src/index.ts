export { type Dropped, Meter } from './meter.js';
export { rollUp } from './roll-up.js';
