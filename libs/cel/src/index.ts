export type { CelVariables } from './check.js';
export { matchesGlob } from './glob.js';
export { celPaths } from './paths.js';
export { type CelBindings, type CelProgram, type CelResult, compileCel, evaluateCel } from './program.js';
