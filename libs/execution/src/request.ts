import assert from 'node:assert/strict';
import {
  type Connection,
  type GraphqlOperation,
  type HttpOperation,
  type Id,
  merged,
  type Tool,
  type VendorRequest,
} from '#libs/contracts';
import type { Repeatable } from '#libs/egress';
import { type JsonObject, parseJson, stringifyJson } from '#libs/json';
import { buildRequest } from '#libs/openapi';

export interface Route {
  tool: Tool;
  connection: Connection;
}

/** The same bytes every time for one call, so that the vendor recognises a resend. */
export function requestOf(
  { tool, connection: { idempotency } }: Route,
  receiptId: Id<'rcpt'>,
  args: JsonObject,
): VendorRequest {
  const { operation, graphql } = tool;
  assert(operation, 'a tool that is sent as a request has no operation');
  const request = graphql ? graphqlRequestOf(operation, graphql, args) : buildRequest(operation, args);
  if (tool.readOnly && !tool.idempotencyHeader) return request;
  const headers = {
    ...(tool.idempotencyHeader && { [tool.idempotencyHeader]: receiptId }),
    ...request.headers,
    ...(idempotency && !tool.readOnly && { [idempotency.header]: receiptId }),
  };
  return merged(request, { headers });
}

function graphqlRequestOf(
  operation: HttpOperation,
  graphql: GraphqlOperation,
  { variables = {} }: JsonObject,
): VendorRequest {
  return {
    method: operation.method,
    target: operation.path,
    headers: { accept: 'application/json', 'content-type': 'application/json' },
    body: stringifyJson({ query: graphql.document, operationName: graphql.operationName, variables }),
  };
}

export function argumentsOf(call: { arguments: string }): JsonObject {
  return parseJson(call.arguments) as JsonObject;
}

/** Only the connection's `idempotency` vouches for a key. A header in a document does not say what is done with it. */
export function repeatableOf({ tool, connection }: Route): Repeatable {
  if (tool.readOnly) return 'read';
  return connection.idempotency ? 'keyed' : 'never';
}
