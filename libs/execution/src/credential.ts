export { type CredentialDeps, NoCredential, openCredential } from '#libs/credentials';
