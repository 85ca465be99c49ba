export { authorize, preparePolicies, type Verdict } from './authorize.js';
export { cedarSchemaOf } from './cedar-schema.js';
export { compilePolicies } from './compile.js';
export { matchesGlob } from './glob.js';
export { visibleTools, visibleWhenProblem } from './visibility.js';
