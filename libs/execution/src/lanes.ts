import { bulkhead, type BulkheadPolicy, isBulkheadRejectedError } from 'cockatiel';
import { LRUCache } from 'lru-cache';
import type { Connection } from '#libs/contracts';
import { Breaker } from '#libs/egress';

// Each bound is below the next, so a slow vendor fills neither its workspace nor the replica.
const CONNECTION_SENDING_MAX = 128;
const CONNECTION_WAITING_MAX = 384;
const WORKSPACE_IN_HAND_MAX = 1024;
export const PERMITS_IN_HAND_MAX = 2048;

interface Lane {
  breaker: Breaker;
  room: BulkheadPolicy;
}

/** One replica's breaker and share of capacity for each connection. */
export class Lanes {
  private readonly lanes = new LRUCache<string, Lane>({ max: 10_000 });
  private readonly workspaces = new LRUCache<string, BulkheadPolicy>({ max: 10_000 });

  get openBreakers(): number {
    return [...this.lanes.values()].filter(({ breaker }) => breaker.isOpenAndInUse).length;
  }

  /** Runs `work` once the connection has room. Gives `full` when too many are already waiting. */
  async run<T>(
    workspace: string,
    connection: Connection,
    work: (breaker: Breaker) => Promise<T>,
  ): Promise<T | 'full'> {
    // With the address in the name, mending a wrong `base_url` starts afresh.
    const name = `${workspace} ${connection.name} ${connection.baseUrl}`;
    const lane = kept(this.lanes, name, () => ({
      breaker: new Breaker(),
      room: bulkhead(CONNECTION_SENDING_MAX, CONNECTION_WAITING_MAX),
    }));
    const share = kept(this.workspaces, workspace, () => bulkhead(WORKSPACE_IN_HAND_MAX));
    try {
      return await share.execute(() => lane.room.execute(() => work(lane.breaker)));
    } catch (error) {
      if (isBulkheadRejectedError(error)) return 'full';
      throw error;
    }
  }
}

function kept<V extends object>(cache: LRUCache<string, V>, name: string, make: () => V): V {
  let value = cache.get(name);
  if (!value) cache.set(name, (value = make()));
  return value;
}
