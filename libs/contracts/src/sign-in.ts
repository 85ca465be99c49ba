import { createHash } from 'node:crypto';
import { z } from 'zod';

/** Whom an issuer vouched for. `name` is for people to read; only `issuer` and `subject` identify. */
export const SignedIn = z.object({
  issuer: z.string(),
  subject: z.string(),
  name: z.string().optional(),
  /** The OAuth client that the token was issued to. */
  client: z.string().optional(),
});
export type SignedIn = z.infer<typeof SignedIn>;

/** What an access token must be meant for. */
export interface Audience {
  /** A token's `aud` must hold one of these. */
  names: string[];
  /** What clients are told to ask for. */
  scopes: string[];
  requiredScope?: string;
}

export type Role = 'admin' | 'approver' | 'auditor';

/** Which of the issuer's groups have which rights in the admin API. */
export interface AdminSignIn {
  audience: Audience;
  admins: string[];
  auditors: string[];
  /** `group` is one that policies name in `@approvers`. */
  approvers: { group: string; members: string[] }[];
}

/** The issuer that a workspace trusts. */
export interface SignIn {
  issuer: string;
  /** Found from the issuer's metadata where absent. */
  jwksUrl?: string;
  allowPrivate: boolean;
  algorithms: string[];
  groupsClaim: string;
  nameClaim: string;
  /** For calls to edge. */
  audience: Audience;
  /** The public client that `counterfoil login` acts as. */
  clientId?: string;
  keyLifetimeMs: number;
  admin?: AdminSignIn;
}

const ACCOUNT_LENGTH = 20;
const WITH_ACCOUNT = new RegExp(`^(.+)-([0-9a-f]{${ACCOUNT_LENGTH}})$`);

/** With an account after it, a template's name must still be a `Name`. */
export const TEMPLATE_NAME_LENGTH_MAX = 64 - 1 - ACCOUNT_LENGTH;

/** The stem of the name of someone who signs in, and is not among a workspace's `people`. */
export const UNLISTED = 'person';

/** Stands for one subject of one issuer, in a form that fits a name. Names made from it are stored, so it never changes. */
export function accountIdOf({ issuer, subject }: Pick<SignedIn, 'issuer' | 'subject'>): string {
  return createHash('sha256').update(`${issuer}\n${subject}`).digest('hex').slice(0, ACCOUNT_LENGTH);
}

/** Takes apart a name such as `eng-3f…`, which a person's agent has. */
export function partsOfName(name: string): { stem: string; accountId: string } | undefined {
  const [, stem, accountId] = WITH_ACCOUNT.exec(name) ?? [];
  return stem && accountId ? { stem, accountId } : undefined;
}

/** The agent that stands for all of a template's, where no particular person is meant. */
export function standInOf(template: string): string {
  return `${template}-${'0'.repeat(ACCOUNT_LENGTH)}`;
}

/** How the ledger names someone who signed in. */
export function bylineOf({ subject, name }: SignedIn): string {
  return `oidc:${subject}${name ? ` (${name})` : ''}`;
}
