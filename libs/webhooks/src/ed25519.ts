import { createPublicKey, hkdfSync, type KeyObject, sign } from 'node:crypto';
import { ed25519KeyOf } from '#libs/contracts';

// Standard Webhooks' asymmetric scheme, `v1a`: a receiver needs no secret.

function privateKeyOf(seed: string): KeyObject {
  return ed25519KeyOf(Buffer.from(seed, 'base64'));
}

/** The seed of the key that signs a workspace's COMMANDs. It is derived, so nothing is set up or stored. */
export function commandSeedOf(serviceSecret: string, workspace: string): string {
  const seed = hkdfSync('sha256', serviceSecret, 'counterfoil/command-key/1', workspace, 32);
  return Buffer.from(seed).toString('base64');
}

/** The public half, as Standard Webhooks writes it and as a JSON Web Key. */
export function publicKeyOf(seed: string): { publicKey: string; jwk: object } {
  const jwk = createPublicKey(privateKeyOf(seed)).export({ format: 'jwk' });
  return { publicKey: `whpk_${Buffer.from(jwk.x ?? '', 'base64url').toString('base64')}`, jwk };
}

/** The headers of one delivery. `id` stays the same across retries, and `at` is this attempt's time. */
export function signWithSeed(
  seed: string,
  { id, at, body }: { id: string; at: number; body: string },
): Record<string, string> {
  const timestamp = String(Math.floor(at / 1000));
  const signature = sign(null, Buffer.from(`${id}.${timestamp}.${body}`), privateKeyOf(seed));
  return {
    'webhook-id': id,
    'webhook-timestamp': timestamp,
    'webhook-signature': `v1a,${signature.toString('base64')}`,
  };
}
