import assert from 'node:assert/strict';
import { LRUCache } from 'lru-cache';
import type { Defined } from '#libs/cases';
import {
  accountIdOf,
  type CaseRecord,
  type CompiledWorkspace,
  type Opener,
  Refusal,
  type Snapshot,
} from '#libs/contracts';
import { agentOf } from '#libs/route';
import type { WorkspaceTable } from '#libs/sql';

/** The part of a snapshot that cases need. */
export type Terms = Pick<Snapshot, 'version' | 'env' | 'cases' | 'agents' | 'agentTemplates' | 'people'>;

/** Reads definitions from the snapshots in SQL, which are kept for good. So a case keeps the one it opened with. */
export class Definitions {
  private readonly known = new LRUCache<string, Promise<Terms>>({ max: 256 });

  constructor(private readonly workspaces: WorkspaceTable) {}

  async current(workspace: string): Promise<Terms> {
    const row = await this.workspaces.find(workspace);
    if (!row) throw new Refusal('not_found', 'There is no such workspace.');
    return this.at(workspace, row.snapshotVersion);
  }

  /** Not from inside a transaction: on SQLite it would wait for the connection that the transaction holds. */
  async of(record: CaseRecord): Promise<Defined> {
    const { cases } = await this.at(record.workspace, record.snapshotVersion);
    const definition = cases?.find(({ name }) => name === record.definition);
    return { record, definition: definition ?? assert.fail('a case has no definition') };
  }

  private at(workspace: string, version: number): Promise<Terms> {
    const key = `${workspace}:${version}`;
    let loading = this.known.get(key);
    if (!loading) {
      loading = this.workspaces.snapshotBody(workspace, version).then((body) => {
        const { env, cases, agents, agentTemplates, people } = JSON.parse(body) as CompiledWorkspace;
        return { version, env, cases, agents, agentTemplates, people };
      });
      this.known.set(key, loading);
      loading.catch(() => this.known.delete(key));
    }
    return loading;
  }
}

/** An agent's groups and, for someone who signed in, those of their entry in `people`. */
export function groupsOf(terms: Terms, { agent, signedIn }: Pick<Opener, 'agent' | 'signedIn'>): string[] {
  const accountId = signedIn && accountIdOf(signedIn);
  const person = accountId ? terms.people?.find((each) => each.accountId === accountId) : undefined;
  const own = agent === undefined ? undefined : agentOf(terms, agent);
  return [...(own?.groups ?? []), ...(person?.groups ?? [])];
}
