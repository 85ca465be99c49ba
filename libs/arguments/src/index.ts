export { argumentProblems } from './check.js';
