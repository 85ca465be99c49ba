import { httpStatusOf, JSON_DEPTH_MAX, Refusal, type Result, type ToolReply } from '#libs/contracts';
import {
  isJsonObject,
  type Json,
  JsonError,
  type JsonObject,
  parseJson,
  RawJson,
  stringifyJson,
} from '#libs/json';

/** Reads the body of `POST /v1/tools/{identity}`. */
export function restArgumentsOf(body: string): JsonObject {
  let parsed: Json;
  try {
    parsed = body === '' ? {} : parseJson(body, JSON_DEPTH_MAX);
  } catch (error) {
    throw error instanceof JsonError
      ? new Refusal('invalid_request', `The body cannot be read as JSON: ${error.message}.`)
      : error;
  }
  const { arguments: args = {}, ...others } = isJsonObject(parsed) ? parsed : { arguments: null };
  // A stray member is most likely an argument in the wrong place, and dropping it could widen the call.
  if (!isJsonObject(args) || Object.keys(others).length > 0) {
    throw new Refusal('invalid_request', 'The body must be {"arguments": {…}} and nothing else.');
  }
  return args;
}

export function restAnswerOf({ receipt, result, error, statement }: ToolReply): {
  status: number;
  body: string;
} {
  if (!error)
    return { status: 200, body: stringifyJson({ result: valueOf(result) ?? null, receipt, statement }) };
  return {
    status: httpStatusOf(error.code),
    body: stringifyJson({ error: { ...error, vendorBody: valueOf(result) }, receipt }),
  };
}

function valueOf(result: Result | undefined): unknown {
  if (result?.encoding === 'json') return new RawJson(result.body);
  if (result?.encoding === 'base64') return { mediaType: result.mediaType, base64: result.body };
  return result?.body;
}
