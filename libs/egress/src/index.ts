export { Breaker } from './breaker.js';
export { type Answer, Egress, type Exchange } from './egress.js';
