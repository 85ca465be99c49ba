export { unwrappingKeysOf, UnwrappingSettings } from './keys.js';
export { Plaintext } from './plaintext.js';
export { Unwrapper, UnwrapError } from './unwrapper.js';
