import { z } from 'zod';
import { RevocationStep } from './brokers.js';
import { ErrorBody } from './errors.js';
import { Name, SecretName } from './ids.js';
import type { Home } from './keys.js';

/** Whose OAuth tokens: a connection's, or one agent's for it. */
export const GrantOwner = z.object({ connection: Name, agent: Name.optional() });
export type GrantOwner = z.infer<typeof GrantOwner>;

/** Has a colon, so that no secret can have the same name. */
export function grantNameOf({ connection, agent }: GrantOwner): string {
  return agent === undefined ? `grant:${connection}` : `grant:${connection}:${agent}`;
}

export function loginCommandOf({ connection, agent }: GrantOwner): string {
  return `counterfoil connectors login ${connection}${agent === undefined ? '' : ` --agent ${agent}`}`;
}

/** OAuth tokens at rest. Control counts logins and logouts, and dispatch counts its turns since the last. */
export interface Grant {
  login: number;
  turn: number;
  state: 'none' | 'live' | 'refreshing' | 'dead';
  /** Empty unless it is `live`, so that a refresh token which may have been spent is in no store. */
  sealed: string;
  /** Why it is `dead`. */
  fault: string;
}

export interface GrantRead extends Grant {
  /** Control has this turn in SQL. */
  kept: boolean;
  /** A replica that is refreshing it is still alive. */
  leased: boolean;
}

/** Dispatch's side of the grants in Redis. Each method may be called again. */
export interface Grants {
  read(home: Home, owner: GrantOwner): Promise<GrantRead>;
  /**
   * Takes a turn, unless another has taken that one or a later. `refreshing` comes with a lease, and any other state ends it.
   * Control hears of a `durable` grant; any other expires.
   */
  advance(
    home: Home,
    owner: GrantOwner,
    next: Grant,
    how: { holder: string; leaseMs: number; durable: boolean },
  ): Promise<boolean>;
  renewLease(home: Home, owner: GrantOwner, how: { holder: string; leaseMs: number }): Promise<void>;
}

const head = { v: z.literal(1), traceparent: z.string().optional(), workspace: Name };

/** Tells control that Redis has a later turn of this grant than SQL. */
export const GrantMessage = z.looseObject({ ...head, owner: GrantOwner });
export type GrantMessage = z.infer<typeof GrantMessage>;

/** What control asks of dispatch, which alone can unwrap. `keyId` is the vault key to seal the answer with. */
export const VaultMessage = z.discriminatedUnion('kind', [
  /** `sealed` holds an `Authorization`. */
  z.looseObject({
    ...head,
    kind: z.literal('exchange_code'),
    owner: GrantOwner,
    sealed: z.string(),
    keyId: z.string(),
  }),
  z.looseObject({
    ...head,
    kind: z.literal('rewrap_secret'),
    name: SecretName,
    sealed: z.string(),
    keyId: z.string(),
  }),
  z.looseObject({ ...head, kind: z.literal('delete_account'), connection: Name, revocable: z.string() }),
  z.looseObject({ ...head, kind: z.literal('rewrap_grant'), owner: GrantOwner, keyId: z.string() }),
]);
export type VaultMessage = z.infer<typeof VaultMessage>;
export type VaultMessageOf<K extends VaultMessage['kind']> = Extract<VaultMessage, { kind: K }>;

export const VaultReply = z.looseObject({
  error: ErrorBody.optional(),
  sealed: z.string().optional(),
  /** Set where a login gave a token that expires, and no refresh token. */
  endsAt: z.int().optional(),
  step: RevocationStep.optional(),
});
export type VaultReply = z.infer<typeof VaultReply>;

/** What a person's browser brought back from the vendor, with the proof that goes with it. */
export const Authorization = z.object({
  code: z.string().min(1).max(8192),
  codeVerifier: z.string().regex(/^[\w.~-]{43,128}$/, 'must be a PKCE code verifier'),
  redirectUri: z.url().max(2048),
});
export type Authorization = z.infer<typeof Authorization>;
