export { generateVaultKeys } from './age.js';
export { keyIdOf, SECRET_LENGTH_MAX } from './format.js';
export { KeyRefused, type SecretAddress, type WrappingKey } from './keys.js';
export { KeyOutage } from './kms.js';
export { type Envelope, envelopeFor, sealSecret } from './seal.js';
export { sealingKeyOf, SealingSettings } from './settings.js';
