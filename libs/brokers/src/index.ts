export { type BrokerFailure, BrokerFault } from './broker.js';
export { brokerOf, deleteAccount, vetAccount } from './accounts.js';
export { askOf } from './ask.js';
export { listComposioTools } from './composio-tools.js';
