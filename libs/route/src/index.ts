export { agentNamesOf, agentOf, agentOfBearer, imaginedAgentOf, isStillTrusted } from './agents.js';
export { actingAgentOf, workerStandInOf } from './actors.js';
export { type ImaginedCase, imaginedWorkerOf } from './imagined-worker.js';
export { connectionOf, toolOf } from './lookup.js';
export { listedNameOf } from './listed-name.js';
export { type Model, modelNamesOf, modelOf, providerOf } from './models.js';
export {
  loginsOf,
  type SecretHolders,
  secretNamesOf,
  secretPatternsOf,
  writtenSecretsOf,
} from './secrets.js';
