import { createHash } from 'node:crypto';
import { hashKey, mintKey } from '#libs/auth';
import {
  type CompiledWorkspace,
  bylineOf,
  grantNameOf,
  type GrantOwner,
  isId,
  type IssuedKey,
  type KeyCache,
  type KeyOrder,
  type KeyRecord,
  Name,
  newId,
  type Problem,
  Refusal,
  type SignedIn,
} from '#libs/contracts';
import { agentOf, loginsOf, secretNamesOf, secretPatternsOf } from '#libs/route';
import type { WorkspaceRow } from '#libs/sql';
import { keyIdOf, type WrappingKey } from '#libs/vault';
import type { Sources } from '#libs/workspace';
import { compileApart } from './compile-apart.js';
import { disconnectionWarnings, refuseChangedTiers } from './connection-history.js';
import type { People } from './people.js';
import { newPrivateOrigins } from './private-origins.js';
import { type Relay, takeEffect } from './relay.js';
import { keyRecordOf, type Tables } from './tables.js';
import { seal } from './vault.js';

const LOGIN_KEYS_MAX = 100;

export interface Applied {
  workspace: string;
  version: number;
  changed: boolean;
  /** Present if one was recorded with a new version. */
  revision?: string;
  tools: number;
  agents: string[];
  /** Every secret that the workspace names, and those of them that are not set. */
  secrets: string[];
  missingSecrets: string[];
  /** The names that have {agent} in them. `secrets` has these filled in, for the agents that are listed. */
  secretPatterns: string[];
  missingLogins: GrantOwner[];
  warnings: Problem[];
}

export interface SecretView {
  name: string;
  last4: string;
  updatedAt: string;
  keyId?: string;
}

interface AdminDeps {
  tables: Tables;
  relay: Relay;
  people: People;
  keyCache: KeyCache;
  vaultKey: WrappingKey;
  partitionCount: number;
}

/** What an operator can change. Each change is committed to SQL, then carried to Redis. `by` names who made it. */
export class Admin {
  constructor(private readonly deps: AdminDeps) {}

  async workspace(name: string): Promise<WorkspaceRow> {
    const row = Name.safeParse(name).success ? await this.deps.tables.workspaces.find(name) : undefined;
    if (!row) throw new Refusal('not_found', 'There is no such workspace. Apply its folder first.');
    return row;
  }

  /** Only the operator, who holds the admin token, may open the network that all workspaces share. */
  async compile(
    name: string,
    sources: Sources,
    isOperator: boolean,
  ): Promise<{ compiled: CompiledWorkspace; warnings: Problem[] }> {
    const { workspace: compiled, problems, warnings } = await compileApart(sources);
    if (!compiled)
      throw new Refusal('invalid_workspace', 'The workspace has mistakes, and was not applied.', {
        problems,
        warnings,
      });
    const { workspace } = compiled;
    if (workspace !== name)
      throw new Refusal(
        'invalid_request',
        `These files describe workspace ${workspace}, not the one in the URL.`,
      );
    if (!isOperator) await this.refuseNewPrivateOrigins(compiled);
    return { compiled, warnings };
  }

  async apply(
    name: string,
    sources: Sources,
    by: string,
    { isOperator = true, revision }: { isOperator?: boolean; revision?: string } = {},
  ): Promise<Applied> {
    const { tables, partitionCount } = this.deps;
    const { compiled, warnings } = await this.compile(name, sources, isOperator);
    const { workspace, env } = compiled;
    const partition = createHash('sha256').update(workspace).digest().readUInt32BE() % partitionCount;
    const applied = await tables.workspaces
      .apply(
        { workspace, partition, env },
        JSON.stringify(compiled),
        by,
        compiled.people?.map((person) => person.name),
        compiled.connections,
        revision,
      )
      .catch((error: unknown) => refuseChangedTiers(error, sources, warnings));
    await this.takeEffect();
    const secrets = secretNamesOf(compiled);
    const set = new Set((await this.secrets(workspace)).map((secret) => secret.name));
    const grants = (await tables.grants.all(workspace)).filter(
      ({ state }) => state !== 'none' && state !== 'dead',
    );
    const loggedIn = new Set(grants.map(({ owner }) => grantNameOf(owner)));
    const agents = compiled.agents.map((agent) => agent.name);
    return {
      workspace,
      ...applied,
      ...(applied.changed && revision !== undefined && { revision }),
      tools: compiled.tools.length,
      agents,
      secrets,
      missingSecrets: secrets.filter((each) => !set.has(each)),
      secretPatterns: secretPatternsOf(compiled),
      missingLogins: loginsOf(compiled).filter((owner) => !loggedIn.has(grantNameOf(owner))),
      warnings: [...warnings, ...(await disconnectionWarnings(tables, compiled, sources))],
    };
  }

  private async refuseNewPrivateOrigins(next: CompiledWorkspace): Promise<void> {
    const { workspace, snapshotVersion } = await this.workspace(next.workspace);
    const current = await this.deps.tables.workspaces.snapshotBody(workspace, snapshotVersion);
    const origins = newPrivateOrigins(JSON.parse(current) as CompiledWorkspace, next);
    if (origins.length > 0)
      throw new Refusal(
        'forbidden',
        `It takes the admin token to give "allow_private" to ${origins.join(', ')}.`,
      );
  }

  /** The workspace, provided that it has this agent. */
  async workspaceWith(name: string, agent: string): Promise<WorkspaceRow> {
    const row = await this.workspace(name);
    const roster = await this.deps.people.rosterOf(row);
    if (agentOf(roster, agent)) return row;
    const known = [
      ...roster.agents.map((each) => each.name),
      ...(roster.agentTemplates ?? []).map((each) => `${each.name}-… for each person`),
    ];
    throw new Refusal(
      'not_found',
      `Workspace ${row.workspace} has no such agent. It has: ${known.join(', ') || 'none'}.`,
    );
  }

  async createKey(
    name: string,
    agent: string,
    by: string,
    { lifetimeMs, signedIn }: { lifetimeMs?: number; signedIn?: SignedIn } = {},
  ): Promise<IssuedKey> {
    const { tables, relay } = this.deps;
    const { workspace, env } = await this.workspaceWith(name, agent);
    const [id, key] = [newId('key'), mintKey(env)];
    const expiresAt = lifetimeMs === undefined ? undefined : Date.now() + lifetimeMs;
    await tables.keys.create({ id, workspace, agent, env, hash: hashKey(key), expiresAt, signedIn }, by);
    // This is the only time that the key can be shown, and edge falls back on control until Redis has it.
    await relay.catchUp().catch(() => undefined);
    return { id, key, agent, expiresAt: expiresAt === undefined ? undefined : timeOf(expiresAt) };
  }

  /** An expiring key for someone whom edge has seen sign in. */
  async createKeyByLogin({ workspace, agent, signedIn }: KeyOrder): Promise<IssuedKey> {
    const roster = await this.deps.people.rosterOf(await this.workspace(workspace));
    const { signIn } = roster;
    if (!signIn) throw new Refusal('conflict', 'This workspace no longer has "sign_in".');
    if (agentOf(roster, agent)?.keyBudgetMicroUsd !== undefined)
      throw new Refusal(
        'conflict',
        `Agent ${agent} has a budget for each key, which a login would renew. Use the access token.`,
      );
    if ((await this.deps.tables.keys.countSignedIn(workspace, agent)) >= LOGIN_KEYS_MAX) {
      const message = `Agent ${agent} has ${LOGIN_KEYS_MAX} keys from logins. Use one of them, or wait for one to expire.`;
      throw new Refusal('conflict', message);
    }
    return this.createKey(workspace, agent, bylineOf(signedIn), {
      lifetimeMs: signIn.keyLifetimeMs,
      signedIn,
    });
  }

  async revokeKey(name: string, id: string, by: string): Promise<void> {
    const { tables, keyCache } = this.deps;
    const { workspace } = await this.workspace(name);
    const key = isId('key', id) ? await tables.keys.find(workspace, id) : undefined;
    if (!key) throw new Refusal('not_found', 'There is no key with that id.');
    await tables.keys.revoke(workspace, key.id, by);
    // Straight to Redis, not behind whatever else the outbox holds.
    await this.takeEffect(keyCache.put(key.hash, { ...keyRecordOf(key), revoked: true }));
    await this.deps.relay.catchUp().catch(() => undefined);
  }

  async keyByHash(hash: string): Promise<KeyRecord | undefined> {
    const key = await this.deps.tables.keys.findByHash(hash);
    return key && keyRecordOf(key);
  }

  async setSecret(name: string, secretName: string, value: string, by: string): Promise<void> {
    const { workspace } = await this.workspace(name);
    const sealed = await seal(this.deps.vaultKey, { workspace, name: secretName }, value);
    await this.deps.tables.secrets.set(workspace, secretName, sealed, by);
    await this.takeEffect();
  }

  async deleteSecret(name: string, secretName: string, by: string): Promise<void> {
    const existed = await this.deps.tables.secrets.delete(
      (await this.workspace(name)).workspace,
      secretName,
      by,
    );
    if (!existed) throw new Refusal('not_found', 'There is no secret of that name.');
    await this.takeEffect();
  }

  async secrets(name: string): Promise<SecretView[]> {
    const rows = await this.deps.tables.secrets.all((await this.workspace(name)).workspace);
    return rows.flatMap(({ name, last4, updatedAt, sealed }) =>
      sealed === null ? [] : { name, last4, updatedAt: timeOf(updatedAt), keyId: keyIdOf(sealed) },
    );
  }

  private takeEffect(reaching = this.deps.relay.catchUp()): Promise<void> {
    return takeEffect(reaching);
  }
}

function timeOf(ms: number): string {
  return new Date(ms).toISOString();
}
