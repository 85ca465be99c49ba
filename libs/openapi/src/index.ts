export { abridged, listedSchemaOf } from './abridge.js';
export { type Access, accessOf, type SecurityScheme } from './access.js';
export { filesNamedIn, type ReadFile } from './files.js';
export { isArgumentHeader } from './headers.js';
export {
  type ImportedSpec,
  type ImportedTool,
  importerOf,
  type ImportOptions,
  importSpec,
  type OperationOverlay,
  type SkippedOperation,
} from './import.js';
export { buildRequest } from './request.js';
export { UnsendableArguments } from './styles.js';
