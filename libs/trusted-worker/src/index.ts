export { Breach } from './address.js';
export { type Check, checkWorker, type Post, type Sample } from './conformance/check.js';
export { Dialogue, type Next } from './dialogue.js';
export type { Plan, WorkerConnection } from './plan.js';
export { generateSigningKey, NOT_A_SIGNING_KEY, publicKeyOf, signingKeyOf, tokenFor } from './token.js';
