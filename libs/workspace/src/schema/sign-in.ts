import { z } from 'zod';
import { duration, Name } from '#libs/contracts';
import { named, section } from './parts.js';

/** Only those with a public key: with a shared one, whoever could check a token could make one. */
export const ALGORITHMS = [
  'RS256',
  'RS384',
  'RS512',
  'PS256',
  'PS384',
  'PS512',
  'ES256',
  'ES384',
  'ES512',
  'EdDSA',
  'Ed25519',
] as const;

/** A subject, group or other name, exactly as the issuer writes it. */
export const IssuerText = z.string().min(1).max(255);
export const IssuerGroups = z.array(IssuerText).max(256);

const Scope = z.string().regex(/^[!#-[\]-~]{1,255}$/, 'expected one scope, with no spaces or quotes');
const Audiences = z.union([IssuerText, z.array(IssuerText).min(1).max(16)], 'expected text, or a list of it');
const scoping = {
  scopes: z.array(Scope).max(32).optional().describe('The scopes that clients are told to ask for.'),
  required_scope: Scope.optional().describe('A token without this scope is refused.'),
};

export const AdminSignInSection = section({
  audience: Audiences.optional().describe(
    'The "aud" of tokens for the admin API. By default, that for calls.',
  ),
  ...scoping,
  admins: IssuerGroups.optional().describe("The issuer's groups that may do anything in this workspace."),
  auditors: IssuerGroups.optional().describe("The issuer's groups that may read receipts and the ledger."),
  approvers: named(Name, IssuerGroups).describe("For each group in @approvers, the issuer's groups in it."),
});

export const SignInSection = section({
  issuer: z.string().min(1).max(2048).describe('Exactly as the "iss" of its tokens.'),
  audience: Audiences.describe('The "aud" of tokens for calls, usually the URL of the gateway.'),
  ...scoping,
  jwks_url: z.string().min(1).max(2048).optional().describe("Found from the issuer's metadata by default."),
  allow_private: z.boolean().optional().describe('Allows an issuer at a private address, or on http://.'),
  algorithms: z.array(z.enum(ALGORITHMS)).min(1).optional().describe('All of these by default.'),
  groups_claim: IssuerText.optional().describe('"groups" by default. Dots lead into objects.'),
  name_claim: IssuerText.optional().describe('Shown beside the subject in the ledger. "email" by default.'),
  client_id: IssuerText.optional().describe('The public client that "counterfoil login" acts as.'),
  keys_expire_after: duration('1s', '30d').optional().describe('For keys from a login. 12h by default.'),
  admin: AdminSignInSection.optional().describe('Lets people sign in to the admin API.'),
});
