export { mergePatch } from './context.js';
export { allows, grantsOfGroups } from './grants.js';
export { closeCase, type Closing, openCase, signal, startBinding } from './lifecycle.js';
export { CONTEXT_DEPTH_MAX, REASON_LENGTH_MAX } from './limits.js';
export { complete, endRun, expireDue, identityOf, markDelivered, renew, writeContext } from './runs.js';
export { spawn } from './sub-cases.js';
export {
  type Actor,
  beginTurn,
  bindingOf,
  GATEWAY,
  isLive,
  isNewRead,
  liveRun,
  logChange,
  logRead,
  type Turn,
} from './turn.js';
export { commandOf, type Defined, planItemsOf, runViewOf, summaryOf, workerRecordOf } from './views.js';
export { addWorkItem, claimWorkItem, completeWorkItem, releaseWorkItem, stateOfItem } from './work-items.js';
