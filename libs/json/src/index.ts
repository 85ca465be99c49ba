export { approximate, ExactNumber, isJsonObject, type Json, type JsonObject } from './value.js';
export { JsonError, parseJson } from './parse.js';
export { scaledInteger } from './scaled.js';
export { RawJson, stableJson, stringifyJson } from './stringify.js';
export { sameValueKey } from './same-value.js';
