export { approximate, ExactNumber, isJsonObject, type Json, type JsonObject } from './value.js';
export { JsonError, parseJson } from './parse.js';
export { RawJson, stableJson, stringifyJson } from './stringify.js';
