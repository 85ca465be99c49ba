import { pause } from '#libs/async';
import {
  type CompiledWorkspace,
  type Connection,
  type Home,
  type IntrospectionAnswer,
  type IntrospectionJob,
  type Introspections,
  type JobQueue,
  type Listing,
  newId,
  NotReady,
  Refusal,
  type ToolChange,
} from '#libs/contracts';
import { reportOn } from '#libs/lock';
import type { Admin } from './admin.js';
import type { Tables } from './tables.js';

const POLL_EVERY_MS = 100;
/** For the queue, and for a token endpoint. */
const SLACK_MS = 20_000;

export interface DriftView {
  connection: string;
  state: 'unlocked' | 'unchecked' | 'unchanged' | 'drifted' | 'failed';
  checkedAt?: string;
  /** Why the last check failed. `changes` is then from the one before. */
  fault?: string;
  changes: ToolChange[];
}

interface IntrospectorDeps {
  admin: Admin;
  tables: Tables;
  introspections: Introspections;
  jobs: JobQueue<IntrospectionJob>;
}

type Terms = Pick<IntrospectionJob, 'agent' | 'timeoutMs'>;

export async function driftViewOf(
  introspections: Introspections,
  home: Home,
  { name: connection, lock }: Connection,
): Promise<DriftView> {
  const report = lock?.tools && reportOn(lock.tools, await introspections.report(home, connection));
  if (!report) return { connection, state: lock?.tools ? 'unchecked' : 'unlocked', changes: [] };
  const { checkedAt, fault, changes } = report;
  const state = fault ? 'failed' : changes.length > 0 ? 'drifted' : 'unchanged';
  return { connection, state, checkedAt, fault, changes };
}

/** Has dispatch ask third parties for their tools, since only it can show them a credential. */
export class Introspector {
  constructor(private readonly deps: IntrospectorDeps) {}

  /** With `url`, it refuses if the applied connection leads elsewhere. */
  async list(workspace: string, name: string, { url, ...terms }: Terms & { url?: string }): Promise<Listing> {
    const { home, connection } = await this.find(workspace, name, terms.agent);
    if (url !== undefined && url !== connection.baseUrl)
      throw new Refusal('conflict', `The gateway has ${name} at another address. Apply the folder first.`);
    const { listing, fault } = await this.ask(home, connection, { purpose: 'list', ...terms });
    if (!listing)
      throw new Refusal('vendor_error', `The tools of ${name} could not be listed: ${fault ?? ''}.`);
    return listing;
  }

  async drifts(workspace: string): Promise<DriftView[]> {
    const home = await this.deps.admin.workspace(workspace);
    return Promise.all(
      (await this.lockable(home)).map((connection) =>
        driftViewOf(this.deps.introspections, home, connection),
      ),
    );
  }

  async drift(workspace: string, name: string, { checkNow = false } = {}): Promise<DriftView> {
    const { home, connection } = await this.find(workspace, name);
    if (checkNow) await this.ask(home, connection, { purpose: 'drift' });
    return driftViewOf(this.deps.introspections, home, connection);
  }

  private async ask(
    home: Home,
    connection: Connection,
    terms: Terms & Pick<IntrospectionJob, 'purpose'>,
  ): Promise<IntrospectionAnswer> {
    const requestId = newId('req');
    const job = {
      v: 1,
      workspace: home.workspace,
      connection: connection.name,
      requestId,
      ...terms,
    } as const;
    await this.deps.jobs.add(home.partition, job, { id: requestId });
    const giveUpAt = performance.now() + (terms.timeoutMs ?? connection.timeoutMs) + SLACK_MS;
    while (performance.now() < giveUpAt) {
      await pause(POLL_EVERY_MS);
      const answer = await this.deps.introspections.takeAnswer(home, requestId);
      if (answer) return answer;
    }
    throw new NotReady('dispatch does not answer');
  }

  private async find(
    workspace: string,
    name: string,
    agent?: string,
  ): Promise<{ home: Home; connection: Connection }> {
    const { admin } = this.deps;
    const home = await (agent === undefined
      ? admin.workspace(workspace)
      : admin.workspaceWith(workspace, agent));
    const connections = await this.lockable(home);
    const connection = connections.find((each) => each.name === name);
    if (connection) return { home, connection };
    const known = connections.map((each) => each.name).join(', ') || 'none';
    throw new Refusal(
      'not_found',
      `No such connection of ${workspace} takes a lock file, as it is applied. These do: ${known}.`,
    );
  }

  private async lockable({
    workspace,
    snapshotVersion,
  }: Home & { snapshotVersion: number }): Promise<Connection[]> {
    const body = await this.deps.tables.workspaces.snapshotBody(workspace, snapshotVersion);
    return (JSON.parse(body) as CompiledWorkspace).connections.filter(({ lock }) => lock);
  }
}
