export { admitCall, type AdmissionDeps, type AdmissionResult, refuseDeadCall } from './admit.js';
export type { Ruling } from './decide.js';
export { type Disposition, dispositionOfCode, dryRun, type ImaginedCall } from './dry-run.js';
export { AMOUNT_MAX, formatAmount } from './amount.js';
export { CALL_VARIABLES } from './measure.js';
export { needsDecision } from './risk-gate.js';
