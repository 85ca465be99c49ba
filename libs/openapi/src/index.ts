export { type ImportedTool, importTools } from './import.js';
export { buildRequest, UnsendableArguments } from './request.js';
