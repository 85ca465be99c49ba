import type { AwsAuth } from '#libs/contracts';
import { type Credential, Scrubber } from '#libs/egress';
import type { Plaintext } from '#libs/vault/unwrap';
import { NoCredential } from '../secret.js';
import { awsKeysIn } from './keys.js';
import { signForAws } from './sign.js';

/** Throws `NoCredential` for a secret that does not hold keys. */
export function awsCredential(auth: AwsAuth, secret: Plaintext): Credential {
  const keys = awsKeysIn(secret.reveal(), auth.accessKeyId);
  if (!keys) {
    const form = `${auth.accessKeyId ? '' : 'ACCESS_KEY_ID:'}SECRET_ACCESS_KEY`;
    throw new NoCredential(
      `secret ${auth.secret} does not hold AWS keys`,
      `An operator must set it to ${form}, with :SESSION_TOKEN after it if there is one.`,
    );
  }
  const { accessKeyId, secretAccessKey, sessionToken = '' } = keys;
  // A signature is good for some minutes, so an echoed one is a credential too.
  const signatures: string[] = [];
  return {
    async putOn(outgoing) {
      await signForAws(outgoing, auth, keys);
      signatures.push(outgoing.headers.authorization?.split('Signature=')[1] ?? '');
      return undefined;
    },
    scrubber: () =>
      Scrubber.of([
        secretAccessKey,
        sessionToken,
        // S3 answers a bad signature with the canonical request, as text and again as bytes in this form.
        Buffer.from(sessionToken)
          .toString('hex')
          .replace(/..(?=.)/g, '$& '),
        auth.accessKeyId === undefined ? accessKeyId : '',
        ...signatures,
      ]),
    renew: () => Promise.resolve(false),
  };
}
