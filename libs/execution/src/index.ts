export { closeDeadPermit, dispatchPermit, type ExecutionDeps } from './dispatch.js';
export { Lanes, PERMITS_IN_HAND_MAX } from './lanes.js';
