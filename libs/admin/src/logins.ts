import {
  type Authorization,
  forAgent,
  grantNameOf,
  type GrantOwner,
  type Home,
  type OAuthClient,
  Refusal,
} from '#libs/contracts';
import { keyIdOf } from '#libs/vault';
import type { Admin } from './admin.js';
import { connectionIn } from './disconnect.js';
import { takeEffect } from './relay.js';
import { seal, type VaultDeps } from './vault.js';

/** All that is needed to send a person to the vendor. None of it is secret. */
export type LoginTerms = Pick<OAuthClient, 'clientId' | 'scopes' | 'params'> &
  NonNullable<OAuthClient['login']>;

export interface GrantView extends GrantOwner {
  state: 'live' | 'refreshing' | 'interrupted' | 'dead';
  cause?: string;
  keyId?: string;
  updatedAt: string;
}

/** People's logins to the vendors of OAuth connections. Dispatch redeems each code, and alone sees the tokens. */
export class Logins {
  constructor(private readonly deps: VaultDeps & { admin: Admin }) {}

  async terms(name: string, owner: GrantOwner): Promise<LoginTerms> {
    return (await this.resolve(name, owner)).terms;
  }

  /** `endsAt` is given where the vendor issued no refresh token. */
  async logIn(
    name: string,
    owner: GrantOwner,
    authorization: Authorization,
    by: string,
  ): Promise<GrantOwner & { endsAt?: string }> {
    const { tables, relay, vaultKey } = this.deps;
    const { workspace, partition } = (await this.resolve(name, owner)).home;
    // Sealed, because it goes by way of Redis.
    const { sealed } = await seal(
      vaultKey,
      { workspace, name: grantNameOf(owner) },
      JSON.stringify(authorization),
    );
    const message = { v: 1, kind: 'exchange_code', workspace, owner, sealed, keyId: vaultKey.id } as const;
    const { sealed: tokens, error, endsAt } = await this.deps.askDispatch(partition, message);
    if (tokens === undefined)
      throw new Refusal(
        error?.retryable ? 'not_ready' : 'conflict',
        `The login failed: ${error?.message ?? ''}.`,
      );
    await tables.grants.logIn(workspace, owner, tokens, by);
    await takeEffect(relay.catchUp());
    return { ...owner, endsAt: endsAt === undefined ? undefined : new Date(endsAt).toISOString() };
  }

  async logOut(name: string, owner: GrantOwner, by: string): Promise<void> {
    const { admin, tables, relay } = this.deps;
    if (!(await tables.grants.logOut((await admin.workspace(name)).workspace, owner, by)))
      throw new Refusal('not_found', 'There is no such login.');
    await takeEffect(relay.catchUp());
  }

  async list(name: string): Promise<GrantView[]> {
    const home = await this.deps.admin.workspace(name);
    const views: GrantView[] = [];
    for (const { owner, state, sealed, fault, updatedAt } of await this.deps.tables.grants.all(
      home.workspace,
    )) {
      if (state === 'none') continue;
      const now = state === 'refreshing' ? await this.deps.grants.read(home, owner) : undefined;
      views.push({
        ...owner,
        state: now?.state === 'refreshing' && !now.leased ? 'interrupted' : state,
        cause: fault || undefined,
        keyId: keyIdOf(sealed),
        updatedAt: new Date(updatedAt).toISOString(),
      });
    }
    return views;
  }

  private async resolve(
    name: string,
    { connection, agent }: GrantOwner,
  ): Promise<{ home: Home; terms: LoginTerms }> {
    const { admin, tables } = this.deps;
    const home = await (agent === undefined ? admin.workspace(name) : admin.workspaceWith(name, agent));
    const { auth } = await connectionIn(tables, home, connection);
    if (auth?.scheme !== 'oauth2' || !auth.login)
      throw new Refusal(
        'invalid_request',
        `${connection} takes no login. That is for "scheme: oauth2" with an "authorization_url".`,
      );
    if (auth.perAgent !== (agent !== undefined))
      throw new Refusal(
        'invalid_request',
        auth.perAgent
          ? `${connection} has a login for each agent, so say which agent.`
          : `The agents share one login to ${connection}. Name no agent, or set "per_agent: true".`,
      );
    const { scopes, params, login } = auth;
    return { home, terms: { clientId: forAgent(auth.clientId, agent ?? ''), scopes, params, ...login } };
  }
}
