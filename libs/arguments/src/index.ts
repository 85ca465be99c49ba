export { argumentProblems } from './check.js';
export { schemaProblem } from './validator.js';
export { trespassesOf, withoutPins, withPins } from './pins.js';
export { project, unprojectable } from './projection.js';
