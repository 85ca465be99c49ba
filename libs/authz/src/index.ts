export { matchesGlob } from '#libs/cel';
export { authorize, authorizeModel, type ModelVerdict, preparePolicies, type Verdict } from './authorize.js';
export { canHold, liftedBy } from './can-hold.js';
export { cedarSchemaOf } from './cedar-schema.js';
export { compilePolicies } from './compile.js';
export { type Outline, outlineOf } from './outline.js';
export type { World } from './entities.js';
export { explain, explainModel, type Explanation, type PolicyResult } from './explain.js';
export { isModelVisible, visibleTools, visibleWhenProblem } from './visibility.js';
