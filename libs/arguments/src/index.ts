export { argumentProblems } from './check.js';
export { schemaProblem } from './validator.js';
