import { ExactNumber, isJsonObject, type Json, JsonError, type JsonObject, parseJson } from '#libs/json';

const CODES = {
  parse_error: -32700,
  invalid_request: -32600,
  method_not_found: -32601,
  invalid_params: -32602,
  internal_error: -32603,
  header_mismatch: -32020,
  missing_capability: -32021,
  unsupported_version: -32022,
} as const;

/** A fault in the use of the protocol. The client's author must mend it, so the model is not told. */
export class RpcError extends Error {
  readonly code: number;

  constructor(
    readonly status: number,
    kind: keyof typeof CODES,
    message: string,
    readonly data?: object,
  ) {
    super(message);
    this.code = CODES[kind];
  }
}

export type RpcId = string | number | ExactNumber;

export interface Message {
  /** Absent for a notification. */
  id?: RpcId;
  method: string;
  params: JsonObject;
  meta: JsonObject;
}

export function parseBody(text: string): JsonObject {
  let body: Json;
  try {
    body = parseJson(text);
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    throw new RpcError(400, 'parse_error', `The body cannot be read as JSON: ${error.message}.`);
  }
  if (Array.isArray(body)) throw invalid('Batches are not supported. Send one message in each request.');
  if (!isJsonObject(body)) throw invalid('The body must be a JSON-RPC message, which is an object.');
  return body;
}

/** A progress token has the same form. */
export function isRpcId(value: Json | undefined): value is RpcId {
  if (typeof value === 'string') return true;
  return (typeof value === 'number' || value instanceof ExactNumber) && /^-?\d+$/.test(String(value));
}

export function idOf({ id }: JsonObject): RpcId | undefined {
  if (id === undefined || isRpcId(id)) return id;
  throw invalid('"id" must be a string or an integer.');
}

/** Undefined for a client's response to a request. */
export function messageIn(body: JsonObject, id: RpcId | undefined): Message | undefined {
  const { jsonrpc, method, params = {} } = body;
  if (jsonrpc !== '2.0') throw invalid('"jsonrpc" must be "2.0".');
  if (method === undefined && ('result' in body || 'error' in body)) return undefined;
  if (typeof method !== 'string') throw invalid('"method" must be a string.');
  // Accepting a tool call with no id would drop it without a word.
  if (id === undefined && !method.startsWith('notifications/')) throw invalid('A request needs an "id".');
  if (!isJsonObject(params)) throw invalid('"params" must be an object.');
  const { _meta: meta = {} } = params;
  if (!isJsonObject(meta)) throw invalid('"params._meta" must be an object.');
  return { id, method, params, meta };
}

export function memberOf(value: Json | undefined, ...path: string[]): Json | undefined {
  return path.reduce(
    (parent, name) => (isJsonObject(parent) && Object.hasOwn(parent, name) ? parent[name] : undefined),
    value,
  );
}

export function invalidParams(message: string): RpcError {
  return new RpcError(200, 'invalid_params', message);
}

function invalid(message: string): RpcError {
  return new RpcError(400, 'invalid_request', message);
}
