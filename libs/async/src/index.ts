export { Batcher } from './batcher.js';
export { lull } from './lull.js';
export { pause, repeat, type Repeating, untilReady, within } from './waiting.js';
export { paced } from './paced.js';
