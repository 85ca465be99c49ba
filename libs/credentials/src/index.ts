export { Refresher } from './oauth/refresher.js';
export { type CredentialDeps, openCredential, scrubberOf } from './open.js';
export { NoCredential, openSecret, type SecretDeps, secretOf } from './secret.js';
export { answerVaultMessage, type VaultDeps } from './vault-messages.js';
