import { decodeJwt, decodeProtectedHeader, errors, type JWTPayload, jwtVerify } from 'jose';
import { LRUCache } from 'lru-cache';
import { type Audience, Refusal, type SignedIn, type SignIn } from '#libs/contracts';
import type { IssuerKeys } from './issuer-keys.js';
import { hashKey } from './virtual-key.js';

const REMEMBERED_MS = 60_000;
/** How far ahead the issuer's clock may be. Expiry gets no such grace, as the fence would give none. */
const CLOCK_AHEAD_S = 60;
const TYPES = /^((application\/)?(at\+)?jwt)?$/i;
const PLAIN_TEXT = /^[^\p{Cc}\p{Cs}]{1,255}$/u;

/** What a good access token says. */
export interface Bearer {
  signedIn: SignedIn;
  groups: string[];
  expiresAt: number;
}

export function looksLikeAccessToken(text: string): boolean {
  return /^ey[\w-]+\.[\w-]+\.[\w-]*$/.test(text);
}

/** A token that is good, but not for this. */
export class InsufficientScope extends Refusal {
  constructor(scope: string) {
    super('forbidden', `This access token lacks the scope ${scope}.`);
  }
}

/** Checks JWT access tokens. No refusal repeats any part of one. */
export class AccessTokens {
  private readonly remembered = new LRUCache<string, { audience: Audience; bearer: Bearer }>({
    max: 10_000,
    ttl: REMEMBERED_MS,
  });

  constructor(
    private readonly keys: IssuerKeys,
    private readonly now = Date.now,
  ) {}

  /** `audience` is one of `signIn`'s own. */
  async verify(token: string, signIn: SignIn, audience: Audience): Promise<Bearer> {
    const hash = hashKey(token);
    let known = this.remembered.get(hash);
    // The very object, so that nothing carries over to another workspace, or past an apply.
    if (known?.audience !== audience) {
      const bearer = bearerIn(await this.claimsOf(token, signIn, audience), signIn, audience);
      this.remembered.set(hash, (known = { audience, bearer }));
    }
    if (known.bearer.expiresAt <= this.now()) throw refused('has expired');
    return known.bearer;
  }

  private async claimsOf(token: string, signIn: SignIn, audience: Audience): Promise<JWTPayload> {
    const { issuer, algorithms } = signIn;
    const { header, claims } = unverified(token);
    // These need no key, so a stranger's token costs the issuer nothing.
    if (claims.iss !== issuer) throw refused(`is not from ${issuer}`);
    if (!algorithms.includes(header.alg ?? ''))
      throw refused(`is not signed with ${algorithms.join(' or ')}`);
    if (!TYPES.test(header.typ ?? '')) throw refused('is another kind of JWT');
    for (const key of await this.keys.matching(signIn, header)) {
      try {
        const { payload } = await jwtVerify(token, key, {
          issuer,
          algorithms,
          audience: audience.names,
          requiredClaims: ['exp', 'sub'],
          clockTolerance: CLOCK_AHEAD_S,
          currentDate: new Date(this.now()),
        });
        return payload;
      } catch (error) {
        if (!(error instanceof errors.JWSSignatureVerificationFailed))
          throw refused(faultOf(error, audience));
      }
    }
    throw refused("is not signed by any of the issuer's keys");
  }
}

function refused(fault: string): Refusal {
  return new Refusal('unauthorized', `This access token ${fault}.`);
}

function unverified(token: string) {
  try {
    const header = decodeProtectedHeader(token);
    if (typeof (header.typ ?? '') === 'string') return { header, claims: decodeJwt(token) };
  } catch {
    // The parser's message could quote the token.
  }
  throw refused('is malformed');
}

function faultOf(error: unknown, { names }: Audience): string {
  if (error instanceof errors.JWTExpired) return 'has expired';
  if (!(error instanceof errors.JWTClaimValidationFailed)) return 'cannot be verified';
  if (error.claim === 'aud') return `is not meant for ${names[0] ?? ''}`;
  return error.claim === 'nbf' ? 'is not good yet' : `has no usable "${error.claim}"`;
}

function bearerIn(claims: JWTPayload, signIn: SignIn, { requiredScope }: Audience): Bearer {
  const subject = plain(claims.sub);
  if (subject === undefined) throw refused('has no usable "sub"');
  // To take it as a bearer token would undo the protection that the issuer gave it.
  if (claims.cnf !== undefined)
    throw refused('is bound to a key of its holder, which the gateway cannot check');
  const scopes = textsOf(claims.scope ?? claims.scp).flatMap((text) => text.split(' '));
  if (requiredScope && !scopes.includes(requiredScope)) throw new InsufficientScope(requiredScope);
  const name = plain(claimAt(claims, signIn.nameClaim));
  return {
    signedIn: {
      issuer: signIn.issuer,
      subject,
      name: name === subject ? undefined : name,
      client: plain(claims.client_id ?? claims.azp ?? claims.cid ?? claims.appid),
    },
    groups: textsOf(claimAt(claims, signIn.groupsClaim)),
    expiresAt: Math.min(Math.floor((claims.exp ?? 0) * 1000), Number.MAX_SAFE_INTEGER),
  };
}

/** A claim's own name may hold dots, as a URL does. Otherwise they lead into objects. */
function claimAt(claims: JWTPayload, name: string): unknown {
  const step = (value: unknown, key: string): unknown => (value as JWTPayload | undefined)?.[key];
  return claims[name] ?? name.split('.').reduce(step, claims);
}

function textsOf(claim: unknown): string[] {
  return [claim].flat().filter((each) => typeof each === 'string');
}

function plain(claim: unknown): string | undefined {
  return typeof claim === 'string' && PLAIN_TEXT.test(claim) ? claim : undefined;
}
