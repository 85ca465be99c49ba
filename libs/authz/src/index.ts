export { matchesGlob } from '#libs/cel';
export { authorize, preparePolicies, type Verdict } from './authorize.js';
export { cedarSchemaOf } from './cedar-schema.js';
export { compilePolicies } from './compile.js';
export { type Outline, outlineOf } from './outline.js';
export { isModelVisible, visibleTools, visibleWhenProblem } from './visibility.js';
