import { LRUCache } from 'lru-cache';
import type { CompiledWorkspace, Snapshot } from '#libs/contracts';
import type { WorkspaceRow, WorkspaceTable } from '#libs/sql';
import type { Running } from './deps.js';

const KEPT_LENGTH_MAX = 64 * 2 ** 20;
const KEPT_MS = 10 * 60_000;

/** Keeps the snapshots that people are looking at, since one with thousands of tools is slow to parse. */
export class RunningSnapshots {
  private readonly kept = new LRUCache<string, Snapshot>({
    maxSize: KEPT_LENGTH_MAX,
    ttl: KEPT_MS,
    ttlAutopurge: true,
  });

  constructor(private readonly workspaces: WorkspaceTable) {}

  async of({ workspace, partition, snapshotVersion: version }: WorkspaceRow): Promise<Running> {
    let snapshot = this.kept.get(workspace);
    if (snapshot?.version !== version) {
      const body = await this.workspaces.snapshotBody(workspace, version);
      snapshot = { ...(JSON.parse(body) as CompiledWorkspace), version };
      this.kept.set(workspace, snapshot, { size: Math.min(body.length, KEPT_LENGTH_MAX) });
    }
    return { workspace, partition, snapshot };
  }
}
