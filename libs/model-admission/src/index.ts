export { admitModelCall, type ModelAdmissionDeps, refuseDeadModelCall } from './admit.js';
export { callableModels } from './decide.js';
