export type { BundleRecord, Scope } from './bundle-format.js';
export { csvLine, RECEIPT_COLUMNS, receiptCells } from './csv.js';
export { heldReceiptIdsOf, snapshotVersionsOf } from './references.js';
export { type AuditedCall, type Finding, type Stamped, type VerifiedBundle } from './findings.js';
export { verifyFile } from './verify-file.js';
