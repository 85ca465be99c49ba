import { createPublicKey, type KeyObject, randomBytes } from 'node:crypto';
import { SignJWT } from 'jose/jwt/sign';
import { ed25519KeyOf } from '#libs/contracts';
import { audienceOf, digestOf, PUBLIC_KEY_PREFIX, TOKEN } from '#libs/trusted-worker-sdk';

const SIGNING_KEY_PREFIX = 'cf_wsec_';

export const NOT_A_SIGNING_KEY = 'is not a key from "counterfoil connectors worker-key"';

export function generateSigningKey(): string {
  return SIGNING_KEY_PREFIX + randomBytes(32).toString('base64url');
}

/** Undefined for any other text, so that neither a password nor a vendor's secret can serve as one. */
export function signingKeyOf(secret: string): KeyObject | undefined {
  const seed = new RegExp(`^${SIGNING_KEY_PREFIX}([\\w-]{43})$`).exec(secret.trim())?.[1];
  return seed ? ed25519KeyOf(Buffer.from(seed, 'base64url')) : undefined;
}

/** All that a worker is given. It checks tokens, and can make none. */
export function publicKeyOf(key: KeyObject): string {
  return `${PUBLIC_KEY_PREFIX}${createPublicKey(key).export({ format: 'jwk' }).x ?? ''}`;
}

/** Good for a minute, at the worker of `connection` (`workspace/name`), with this `body` alone. */
export function tokenFor(
  key: KeyObject,
  connection: string,
  body: string,
  nowMs = Date.now(),
): Promise<string> {
  const now = Math.floor(nowMs / 1000);
  return new SignJWT({ body_sha256: digestOf(body) })
    .setProtectedHeader({ alg: TOKEN.algorithm, typ: TOKEN.type })
    .setIssuer(TOKEN.issuer)
    .setAudience(audienceOf(connection))
    .setIssuedAt(now)
    .setExpirationTime(now + TOKEN.lifetimeSeconds)
    .sign(key);
}
