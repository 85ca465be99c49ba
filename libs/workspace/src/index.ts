export { type Compilation, compileWorkspace, secretNamesOf, workspaceNameOf } from './compile.js';
export { withHints } from './hints.js';
export { policyTestsOf } from './policy-tests.js';
export { readSources } from './read-sources.js';
export { readSpec } from './read-text.js';
export { failureOf } from './run-policy-test.js';
export { PolicyTestFile } from './schema/policy-tests.js';
export { WorkspaceFile } from './schema/workspace.js';
export type { Sources } from './sources.js';
