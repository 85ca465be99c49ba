import type { Generated, Kysely } from 'kysely';
import type { Env, Id } from '#libs/contracts';
import type { ApprovalTables } from './approval-tables.js';
import type { CaseTables } from './case-tables.js';
import type { ConnectionTables } from './connection-tables.js';
import type { GrantTables } from './grant-tables.js';
import type { SessionTables } from './session-tables.js';
import type { HoldingTables } from './holding-tables.js';
import type { WatchTables } from './watch-tables.js';

// Times are milliseconds since the epoch.
export interface Tables
  extends
    ApprovalTables,
    CaseTables,
    ConnectionTables,
    GrantTables,
    HoldingTables,
    SessionTables,
    WatchTables {
  installation: { singleton: number; id: string };
  workspaces: { name: string; partition: number; env: Env; snapshot_version: number };
  snapshots: { workspace: string; version: number; digest: string; body: string; created_at: number };
  virtual_keys: {
    id: Id<'key'>;
    workspace: string;
    agent: string;
    env: Env;
    hash: string;
    created_at: number;
    revoked_at: number | null;
    expires_at: number | null;
    /** JSON. */
    signed_in: string | null;
  };
  /** A deleted secret keeps its row, so that its version never goes back. */
  secrets: {
    workspace: string;
    name: string;
    version: number;
    sealed: string | null;
    last4: string;
    updated_at: number;
  };
  outbox: { sequence: Generated<number>; workspace: string; message: string };
  ledger_heads: {
    workspace: string;
    origin: string;
    size: number;
    frontier: Buffer;
    checkpoint: string;
    vkey: string;
    /** For the next leaf's stamp. Both are empty until there is a leaf. */
    last_hash: string;
    last_at: string;
  };
  /** `hashes` holds the root of each perfect subtree that ends at this leaf, lowest first. */
  ledger_entries: {
    workspace: string;
    position: number;
    entry_id: string;
    receipt_id: string | null;
    /** Marks the few entries that are looked up by what they are. */
    topic: string | null;
    leaf: string;
    hashes: Buffer;
  };
  /** One row a call: the fold of its entries, for search, and its encrypted arguments. */
  receipts: {
    workspace: string;
    id: string;
    position: number;
    agent: string;
    case_id: string | null;
    tool: string;
    outcome: string;
    verification: string;
    received_at: number;
    sealed_arguments: Buffer | null;
  };
  /** Leads from the digest of a vendor's id to receipt `id`. */
  vendor_ids: { workspace: string; digest: string; received_at: number; position: number; id: string };
  results: { workspace: string; receipt_id: string; sealed: Buffer; expires_at: number };
  usage_daily: {
    workspace: string;
    day: string;
    agent: string;
    kind: string;
    name: string;
    calls: number;
    failures: number;
    duration_ms: number;
    partials: number;
    input_tokens: number;
    cache_read_tokens: number;
    cache_write_tokens: number;
    output_tokens: number;
    micro_usd: number;
  };
  /** The part of `usage_daily` that workers made. `agent` is the case's opener. */
  case_usage: Tables['usage_daily'] & { case_id: string; binding: string };
  usage_dropped: { workspace: string; day: string; events: number };
  /** The ids that were lately added to the totals, so that a redelivery is not. */
  settlements: { workspace: string; id: string; folded_at: number };
  spend_monthly: { workspace: string; month: string; account: string; micro_usd: number };
}

export type Sql = Kysely<Tables>;
export type Dialect = 'sqlite' | 'postgres';

// Longer than any tool's identity, and well within what PostgreSQL can index.
const SEARCHABLE_LENGTH_MAX = 300;

/** Outside text as a search column holds it. PostgreSQL refuses NUL; the leaf keeps it all, escaped. */
export function searchable(text: string): string {
  return text.slice(0, SEARCHABLE_LENGTH_MAX).replaceAll('\0', '\uFFFD').toWellFormed();
}
