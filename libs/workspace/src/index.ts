export { type Compilation, compileWorkspace, secretNamesOf } from './compile.js';
export { readSources, type Sources } from './sources.js';
