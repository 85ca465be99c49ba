import { LRUCache } from 'lru-cache';
import {
  type AccessTokens,
  hashKey,
  looksLikeAccessToken,
  looksLikePersonalToken,
  mintPersonalToken,
} from '#libs/auth';
import { type CompiledWorkspace, type Id, Name, newId, type Person, Refusal } from '#libs/contracts';
import type { WorkspaceRow } from '#libs/sql';
import type { Relay } from './relay.js';
import { type Visitor, visitorOf } from './rights.js';
import type { Tables } from './tables.js';

/** The part of a snapshot that says who is who. */
export interface Roster extends Pick<CompiledWorkspace, 'agents' | 'agentTemplates' | 'signIn' | 'policies'> {
  people: Person[];
}

export interface TokenView {
  id: Id<'tok'>;
  createdAt: string;
  revokedAt?: string;
}

/** The people of each workspace, and the tokens by which they are known. */
export class People {
  private readonly rosters = new LRUCache<string, Roster>({ max: 256 });

  constructor(private readonly deps: { tables: Tables; relay: Relay; accessTokens: AccessTokens }) {}

  async rosterOf({ workspace, snapshotVersion }: WorkspaceRow): Promise<Roster> {
    const key = `${workspace}:${snapshotVersion}`;
    let roster = this.rosters.get(key);
    if (!roster) {
      const body = await this.deps.tables.workspaces.snapshotBody(workspace, snapshotVersion);
      const { people = [], agents, agentTemplates, signIn, policies } = JSON.parse(body) as CompiledWorkspace;
      this.rosters.set(key, (roster = { people, agents, agentTemplates, signIn, policies }));
    }
    return roster;
  }

  async rosterNamed(workspace: string): Promise<Roster | undefined> {
    const row = Name.safeParse(workspace).success && (await this.deps.tables.workspaces.find(workspace));
    return row ? this.rosterOf(row) : undefined;
  }

  /** Who sent an access token to a workspace, if that lets people sign in. It throws for a bad token. */
  async signedInBy(token: string, workspace: string): Promise<Visitor | undefined> {
    const roster = looksLikeAccessToken(token) ? await this.rosterNamed(workspace) : undefined;
    const admin = roster?.signIn?.admin;
    if (!roster?.signIn || !admin) return undefined;
    return visitorOf(
      await this.deps.accessTokens.verify(token, roster.signIn, admin.audience),
      admin,
      roster.people,
    );
  }

  /** Whose personal token this is, with their groups as the workspace now stands. */
  async holderOf(token: string): Promise<{ workspace: string; person: Person } | undefined> {
    return looksLikePersonalToken(token) ? this.holderOfHash(hashKey(token)) : undefined;
  }

  async holderOfHash(hash: string): Promise<{ workspace: string; person: Person } | undefined> {
    const held = await this.deps.tables.tokens.holderOf(hash);
    const person =
      held && (await this.rosterNamed(held.workspace))?.people.find(({ name }) => name === held.person);
    return person && { workspace: held.workspace, person };
  }

  async all(row: WorkspaceRow): Promise<(Person & { tokens: TokenView[] })[]> {
    const tokensOf = await this.tokensByPerson(row);
    return (await this.rosterOf(row)).people.map((person) => ({ ...person, tokens: tokensOf(person.name) }));
  }

  async tokens(row: WorkspaceRow, person: string): Promise<TokenView[]> {
    const tokens = (await this.tokensByPerson(row))(person);
    if (tokens.length === 0) await this.mustHave(row, person);
    return tokens;
  }

  async createToken(
    row: WorkspaceRow,
    person: string,
    by: string,
  ): Promise<{ id: Id<'tok'>; token: string; person: string }> {
    await this.mustHave(row, person);
    const [id, token] = [newId('tok'), mintPersonalToken()];
    await this.deps.tables.tokens.create({ id, workspace: row.workspace, person, hash: hashKey(token) }, by);
    await this.tellLedger();
    return { id, token, person };
  }

  async revokeToken(row: WorkspaceRow, person: string, id: string, by: string): Promise<void> {
    const token = (await this.tokens(row, person)).find((each) => each.id === id);
    if (!token) throw new Refusal('not_found', `${person} has no token with that id.`);
    await this.deps.tables.tokens.revoke(row.workspace, token.id, by);
    await this.tellLedger();
  }

  // Tokens are checked against SQL, so a change holds whether or not Redis answers.
  private async tellLedger(): Promise<void> {
    await this.deps.relay.catchUp().catch(() => undefined);
  }

  async mustHave(row: WorkspaceRow, person: string): Promise<void> {
    const known = (await this.rosterOf(row)).people.map(({ name }) => name);
    if (known.includes(person)) return;
    throw new Refusal(
      'not_found',
      `Workspace ${row.workspace} has no such person under "people". It has: ${known.join(', ') || 'none'}.`,
    );
  }

  private async tokensByPerson({ workspace }: WorkspaceRow): Promise<(person: string) => TokenView[]> {
    const rows = await this.deps.tables.tokens.all(workspace);
    return (name) =>
      rows
        .filter(({ person }) => person === name)
        .map(({ id, createdAt, revokedAt }) => ({
          id,
          createdAt: new Date(createdAt).toISOString(),
          revokedAt: revokedAt === null ? undefined : new Date(revokedAt).toISOString(),
        }));
  }
}
