export { Plaintext } from './plaintext.js';
export { Unwrapper, UnwrapError } from './unwrapper.js';
