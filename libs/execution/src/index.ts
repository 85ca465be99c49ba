export { closeDeadPermit, dispatchPermit, type ExecutionDeps } from './dispatch.js';
export { type InboundDeps, receiveWebhook } from './inbound.js';
export { Lanes, PERMITS_IN_HAND_MAX } from './lanes.js';
