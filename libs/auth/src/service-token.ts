import { jwtVerify, SignJWT } from 'jose';

const LIFETIME = '60s';

export interface Parties {
  from: string;
  to: string;
}

/** A short-lived JWT with which one service calls another. */
export function signServiceToken(secret: string, { from, to }: Parties): Promise<string> {
  return new SignJWT()
    .setProtectedHeader({ alg: 'HS256' })
    .setIssuer(from)
    .setAudience(to)
    .setIssuedAt()
    .setExpirationTime(LIFETIME)
    .sign(Buffer.from(secret));
}

export async function isServiceToken(secret: string, token: string, { from, to }: Parties): Promise<boolean> {
  const rules = {
    algorithms: ['HS256'],
    issuer: from,
    audience: to,
    maxTokenAge: LIFETIME,
    clockTolerance: 5,
  };
  return jwtVerify(token, Buffer.from(secret), rules).then(
    () => true,
    () => false,
  );
}
