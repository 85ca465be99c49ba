import assert from 'node:assert/strict';
import { LRUCache } from 'lru-cache';
import type { Snapshot } from '#libs/contracts';
import type { Watched } from '#libs/effects';
import { connectionOf, toolOf } from '#libs/route';
import type { WorkspaceTable } from '#libs/sql';

const CACHE_CHARACTERS_MAX = 128 * 2 ** 20;

/** Snapshots from SQL, which keeps them all. A call is judged by its own, however long ago that was replaced. */
export class SnapshotArchive {
  private readonly cache = new LRUCache<string, { snapshot: Snapshot; size: number }>({
    maxSize: CACHE_CHARACTERS_MAX,
    sizeCalculation: ({ size }) => Math.min(size, CACHE_CHARACTERS_MAX),
    ignoreFetchAbort: true,
    fetchMethod: async (name) => {
      const [workspace, version] = JSON.parse(name) as [string, number];
      const body = await this.workspaces.snapshotBody(workspace, version);
      return { snapshot: { ...(JSON.parse(body) as Snapshot), version }, size: body.length };
    },
  });

  constructor(private readonly workspaces: WorkspaceTable) {}

  async current(workspace: string): Promise<Snapshot | undefined> {
    const row = await this.workspaces.find(workspace);
    return row && this.at(workspace, row.snapshotVersion);
  }

  /** The tool and connection of a call that policy allowed. */
  async watchedBy(call: { workspace: string; tool: string; snapshotVersion?: number }): Promise<Watched> {
    assert(call.snapshotVersion !== undefined, 'a call was sent with no snapshot');
    const snapshot = await this.at(call.workspace, call.snapshotVersion);
    const tool = toolOf(snapshot, call.tool);
    assert(tool, 'a call names a tool that its snapshot lacks');
    return { tool, connection: connectionOf(snapshot, tool) };
  }

  private async at(workspace: string, version: number): Promise<Snapshot> {
    return (await this.cache.forceFetch(JSON.stringify([workspace, version]))).snapshot;
  }
}
