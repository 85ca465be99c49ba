import type { KeyRecord, SignedIn } from '#libs/contracts';
import {
  ApprovalTable,
  type Database,
  DisconnectionTable,
  GrantTable,
  HoldingTable,
  type KeyRow,
  KeyTable,
  LedgerProofs,
  LedgerReader,
  Outbox,
  PersonalTokenTable,
  SecretTable,
  SpendTable,
  UsageTable,
  WorkspaceTable,
} from '#libs/sql';

export type Tables = ReturnType<typeof tablesOf>;

export function tablesOf(database: Database) {
  return {
    installation: () => database.installation(),
    workspaces: new WorkspaceTable(database),
    keys: new KeyTable(database),
    secrets: new SecretTable(database),
    grants: new GrantTable(database),
    disconnections: new DisconnectionTable(database),
    approvals: new ApprovalTable(database),
    holdings: new HoldingTable(database),
    tokens: new PersonalTokenTable(database),
    outbox: new Outbox(database),
    ledger: new LedgerReader(database),
    proofs: new LedgerProofs(database),
    spend: new SpendTable(database),
    usage: new UsageTable(database),
  };
}

export function keyRecordOf(row: KeyRow): KeyRecord {
  const { id, workspace, partition, agent, env, revokedAt, expiresAt, signedIn } = row;
  return {
    format: 1,
    id,
    workspace,
    partition,
    agent,
    env,
    revoked: revokedAt !== null,
    ...(expiresAt !== null && { expiresAt }),
    ...(signedIn !== null && { signedIn: JSON.parse(signedIn) as SignedIn }),
  };
}
