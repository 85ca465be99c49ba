import { LRUCache } from 'lru-cache';
import { hashKey, looksLikePersonalToken, mintPersonalToken } from '#libs/auth';
import { type CompiledWorkspace, type Id, newId, type Person, Refusal } from '#libs/contracts';
import type { WorkspaceRow } from '#libs/sql';
import type { Relay } from './relay.js';
import type { Tables } from './tables.js';

/** The part of a snapshot that approvals turn on. */
export type Roster = Required<Pick<CompiledWorkspace, 'people' | 'agents' | 'policies'>>;

export interface Holder {
  workspace: string;
  person: Person;
}

export interface TokenView {
  id: Id<'tok'>;
  createdAt: string;
  revokedAt?: string;
}

/** The people of each workspace, and their personal tokens. */
export class People {
  private readonly rosters = new LRUCache<string, Roster>({ max: 256 });

  constructor(private readonly deps: { tables: Tables; relay: Relay }) {}

  async rosterOf({ workspace, snapshotVersion }: WorkspaceRow): Promise<Roster> {
    const key = `${workspace}:${snapshotVersion}`;
    let roster = this.rosters.get(key);
    if (!roster) {
      const body = await this.deps.tables.workspaces.snapshotBody(workspace, snapshotVersion);
      const { people = [], agents, policies } = JSON.parse(body) as CompiledWorkspace;
      this.rosters.set(key, (roster = { people, agents, policies }));
    }
    return roster;
  }

  /** Whose token this is, with their groups as the workspace now stands. */
  async holderOf(token: string): Promise<Holder | undefined> {
    const { tokens, workspaces } = this.deps.tables;
    const held = looksLikePersonalToken(token) ? await tokens.holderOf(hashKey(token)) : undefined;
    const row = held && (await workspaces.find(held.workspace));
    const person = row && (await this.rosterOf(row)).people.find(({ name }) => name === held.person);
    return person && { workspace: row.workspace, person };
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

  private async mustHave(row: WorkspaceRow, person: string): Promise<void> {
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
