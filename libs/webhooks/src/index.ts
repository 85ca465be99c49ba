export { hmac, isAmong, isFresh } from './signature.js';
export type { Posted } from './scheme.js';
export { signStandardWebhook } from './standard.js';
export { type Checked, checkWebhook, SIGNATURE_HEADERS } from './check.js';
export { commandSeedOf, publicKeyOf, signWithSeed } from './ed25519.js';
