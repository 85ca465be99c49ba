import type { Connection, Id, Tool, VendorRequest } from '#libs/contracts';
import { type JsonObject, parseJson } from '#libs/json';
import { buildRequest } from '#libs/openapi';

/** The same bytes every time for one call, so that the vendor recognises a resend. */
export function requestOf(
  tool: Tool,
  { idempotency }: Connection,
  call: { receiptId: Id<'rcpt'>; arguments: string },
): VendorRequest {
  const request = buildRequest(tool.operation, parseJson(call.arguments) as JsonObject);
  if (!idempotency || tool.readOnly) return request;
  return { ...request, headers: { ...request.headers, [idempotency.header]: call.receiptId } };
}
