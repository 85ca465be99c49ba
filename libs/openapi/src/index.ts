export { type ImportedSpec, type ImportedTool, importSpec, type SkippedOperation } from './import.js';
export { buildRequest } from './request.js';
export { UnsendableArguments } from './styles.js';
