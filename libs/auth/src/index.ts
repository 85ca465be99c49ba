export { bearerOf, sameToken } from './bearer.js';
export { controlLookup, KeyResolver } from './key-resolver.js';
export { isServiceToken, signServiceToken } from './service-token.js';
export { hashKey, mintKey } from './virtual-key.js';
export { looksLikePersonalToken, mintPersonalToken } from './personal-token.js';
