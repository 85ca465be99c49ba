export type { ExecutionDeps } from './deps.js';
export { closeDeadPermit, dispatchPermit } from './dispatch.js';
export { type InboundDeps, receiveWebhook } from './inbound.js';
export { Lanes, PERMITS_IN_HAND_MAX } from './lanes.js';
export { type NoticeDeps, runNotice } from './notice.js';
export { receiveSlackCallback, type SlackCallbackDeps } from './slack-callback.js';
export { runErrand } from './errand.js';
export { type CommandDeps, deliverCommand } from './command.js';
export { deleteBrokerAccount } from './broker-accounts.js';
