export {
  answer,
  bodyTextOf,
  type EarlyAnswer,
  ErrorFilter,
  errorSentTo,
  type Observer,
  requestIdOf,
} from './http.js';
export { createLog } from './log.js';
export { DEPS, type RunningService, type ServiceContext, startService } from './service.js';
export { type Environment, SERVICES, type ServiceName, setting, SettingsError } from './settings.js';
export { isProbe } from './probes.js';
export { watchSnapshots } from './snapshots.js';
export { VERSION } from './version.js';
export { CALL_SECONDS_BUCKETS, fromZero, timeJobs } from './metrics.js';
