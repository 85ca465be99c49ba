export { type Compilation, compileWorkspace, secretNamesOf, workspaceNameOf } from './compile.js';
export { readSources, type Sources } from './sources.js';
