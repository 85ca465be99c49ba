export type { Answer } from './answer.js';
export { Breaker } from './breaker.js';
export { type Credential, fixedCredential } from './credential.js';
export { Egress, type Exchange } from './egress.js';
export { notSentBy, reasonOf } from './failure.js';
export { Scrubber } from './scrubber.js';
export { GaveUp, type Head } from './transfer.js';
export type { Outgoing } from './outgoing.js';
export type { Repeatable } from './redirect.js';
