export { admitCall, type AdmissionDeps, refuseDeadCall } from './admit.js';
