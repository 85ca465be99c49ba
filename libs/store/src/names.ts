import type { Home, Work } from '#libs/contracts';
import type { Keyspace } from '#libs/redis';

/** The keys that more than one part of the store touches. */
export const names = {
  /** Present once control has filled the partition. Holds the layout's format, the installation, the time and `lastCarried`. */
  filled: (keys: Keyspace, partition: number) => keys.partition(partition, 'filled'),
  /** Each workspace's current snapshot version. Changes are announced on a channel of the same name. */
  heads: (keys: Keyspace, partition: number) => keys.partition(partition, 'heads'),
  snapshot: (keys: Keyspace, home: Home, version: number) => keys.workspace(home, `snapshot:${version}`),
  secret: (keys: Keyspace, home: Home, name: string) => keys.workspace(home, `secret:${name}`),
  /** The ids of revoked keys, inside the partition, where scripts can see them. */
  revoked: (keys: Keyspace, home: Home) => keys.workspace(home, 'revoked'),
  /** When a worker's token expires, or `revoked`. Workers are too many for a set that is kept for good. */
  lease: (keys: Keyspace, home: Home, keyId: string) => keys.workspace(home, `lease:${keyId}`),
  /** Where a call stands. */
  call: (keys: Keyspace, home: Home, receiptId: string) => keys.workspace(home, `call:${receiptId}`),
  /** Counts the disconnects and reconnects of each `revocableOf`. An odd count stops its calls. */
  disconnections: (keys: Keyspace, home: Home) => keys.workspace(home, 'disconnections'),
  /** The workspace's claims by when they expire, for its quota. */
  claims: (keys: Keyspace, home: Home) => keys.workspace(home, 'claims'),
  total: (keys: Keyspace, home: Home, counter: string) => keys.workspace(home, `total:${counter}`),
  budget: (keys: Keyspace, home: Home) => keys.workspace(home, 'budget'),
  bindingBudget: (keys: Keyspace, home: Home, { caseId, binding }: Pick<Work, 'caseId' | 'binding'>) =>
    keys.workspace(home, `budget:${caseId}:${binding}`),
  /** An agent's calls of the last minute, to tools and models alike. */
  requestLog: (keys: Keyspace, home: Home, agent: string) => keys.workspace(home, `rate:${agent}`),
  approval: (keys: Keyspace, home: Home, id: string) => keys.workspace(home, `approval:${id}`),
  /** The ids of the approvals for one agent, tool and arguments, with spaces between. */
  approvalsOfCall: (keys: Keyspace, home: Home, fingerprint: string) =>
    keys.workspace(home, `approvals-of:${fingerprint}`),
  pendingApprovals: (keys: Keyspace, home: Home, agent: string) =>
    keys.workspace(home, `approvals-pending:${agent}`),
};
