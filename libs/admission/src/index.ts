export { admitCall, type AdmissionDeps, refuseDeadCall } from './admit.js';
export { decide, type Ruling } from './decide.js';
export { AMOUNT_MAX } from './amount.js';
export { CALL_VARIABLES } from './measure.js';
