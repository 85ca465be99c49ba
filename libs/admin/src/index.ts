export { Admin, type Applied } from './admin.js';
export { exportLedger } from './ledger-export.js';
export { Relay } from './relay.js';
export { type Tables, tablesOf } from './tables.js';
