export { Database } from './database.js';
export { type KeyRow, KeyTable } from './keys.js';
export { type Addition, LedgerWriter } from './ledger-writer.js';
export { type LedgerHead, LedgerReader, type ReceiptFilter } from './ledger-reader.js';
export { type OutboxItem, Outbox } from './outbox.js';
export { SecretTable } from './secrets.js';
export { UsageTable } from './usage.js';
export { type WorkspaceRow, WorkspaceTable } from './workspaces.js';
