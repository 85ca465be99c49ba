import type { HttpOperation, VendorRequest } from '#libs/contracts';
import { type JsonObject, stringifyJson } from '#libs/json';

/** Arguments that fit the schema, yet cannot be put into a request as they are. */
export class UnsendableArguments extends Error {}

export function buildRequest(operation: HttpOperation, args: JsonObject): VendorRequest {
  const { path = {}, query = {} } = args as Partial<Record<string, Record<string, string>>>;
  const search = new URLSearchParams(query).toString();
  const target =
    operation.path.replace(/\{(.+?)\}/g, (_, name: string) => encodeURIComponent(path[name] ?? '')) +
    (search && `?${search}`);
  if (!operation.body) return { method: operation.method, target, headers: {} };
  return {
    method: operation.method,
    target,
    headers: { 'content-type': operation.body.mediaType },
    body: stringifyJson(args.body),
  };
}
