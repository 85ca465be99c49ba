export { AccessTokens, type Bearer, looksLikeAccessToken } from './access-token.js';
export { bearerOf, sameToken } from './bearer.js';
export { controlIssue, controlLookup, type IssueKey } from './control-keys.js';
export { IssuerKeys } from './issuer-keys.js';
export { KeyResolver } from './key-resolver.js';
export { challengeOf, METADATA_PATH, metadataOf, originAskedFor } from './protected-resource.js';
export { isServiceToken, signServiceToken } from './service-token.js';
export { hashKey, mintKey } from './virtual-key.js';
export { looksLikePersonalToken, mintPersonalToken } from './personal-token.js';
