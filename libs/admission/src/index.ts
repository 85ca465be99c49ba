export { admitCall, type AdmissionDeps, refuseDeadCall } from './admit.js';
export { decide, type Ruling } from './decide.js';
