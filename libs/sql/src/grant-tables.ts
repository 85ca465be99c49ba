import type { Grant } from '#libs/contracts';

export interface GrantTables {
  /** `agent` is empty for a grant that a connection's agents share. A logout keeps the row, and its count. */
  grants: Grant & { workspace: string; connection: string; agent: string; updated_at: number };
}
