export type { Answer } from './answer.js';
export { Breaker } from './breaker.js';
export { Egress, type Exchange } from './egress.js';
