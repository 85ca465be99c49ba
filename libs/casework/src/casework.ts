import { LRUCache } from 'lru-cache';
import { CaseTable, type Database, UsageTable, WorkspaceTable } from '#libs/sql';
import type { WrappingKey } from '#libs/vault';
import { Definitions } from './definitions.js';
import { CaseMirror, type MirrorDeps } from './mirror.js';
import { commandSealer } from './sealer.js';
import type { CaseworkDeps } from './visit.js';

const COUNT_KEPT_MS = 5000;

export interface CaseworkParts extends Pick<MirrorDeps, 'rights' | 'commands' | 'caseJobs'> {
  database: Database;
  vaultKey: WrappingKey;
  serviceSecret: string;
  catchUp: () => Promise<void>;
  now?: () => number;
}

export type Casework = CaseworkDeps & { mirror: CaseMirror };

/** One replica's means of working on cases. */
export function caseworkOf({ vaultKey, serviceSecret, now = Date.now, ...parts }: CaseworkParts): Casework {
  const table = new CaseTable(parts.database);
  const definitions = new Definitions(new WorkspaceTable(parts.database));
  // Counting for each new case would make opening dearer the more there are.
  const counts = new LRUCache<string, number>({
    max: 1000,
    ttl: COUNT_KEPT_MS,
    ignoreFetchAbort: true,
    fetchMethod: (workspace) => table.countOpen(workspace),
  });
  return {
    ...parts,
    table,
    definitions,
    now,
    mirror: new CaseMirror({ ...parts, table, definitions, usage: new UsageTable(parts.database) }),
    sealerOf: commandSealer(vaultKey, serviceSecret),
    countOpen: (workspace) => counts.forceFetch(workspace),
  };
}
