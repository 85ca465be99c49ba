export { Admin, type Applied } from './admin.js';
export { bundleLedger } from './ledger-bundle.js';
export { exportLedger } from './ledger-export.js';
export { receiptsCsv } from './receipts-csv.js';
export { Relay } from './relay.js';
export { type Tables, tablesOf } from './tables.js';
export { Desk } from './desk.js';
export { type Holder, People, type TokenView } from './people.js';
export { decideByPress, type PressDeps } from './press.js';
