export { type SecretAddress, SECRET_LENGTH_MAX } from './format.js';
export { generateVaultKeys, sealSecret } from './seal.js';
