import { z } from 'zod';
import type { Connection, Step, TrustedWorker, VendorRequest } from '#libs/contracts';
import { isJsonObject, type Json, stringifyJson } from '#libs/json';
import { isArgumentHeader } from '#libs/openapi';
import { addressOf, Breach } from './address.js';

/** Several frameworks take this field's value for the request's method. */
const METHOD_FIELD =
  /(^|[?&;])(_|%5f|\.|%2e)(m|%[46]d)(e|%[46]5)(t|%[57]4)(h|%[46]8)(o|%[46]f)(d|%[46]4)=|name="?_method\b/i;

export const PlannedRequest = z.object({
  method: z.string(),
  url: z.string(),
  headers: z
    .record(z.string().regex(/^[\w-]{1,128}$/), z.string().regex(/^[ -~]{0,4096}$/))
    .refine((headers) => Object.keys(headers).length <= 32)
    .default({}),
  json: z.custom<Json>().optional(),
  text: z.string().optional(),
  base64: z.base64().optional(),
  writes: z.boolean().optional(),
  credential: z.boolean().optional(),
});
type PlannedRequest = z.infer<typeof PlannedRequest>;

export type WorkerConnection = Connection & { trustedWorker: TrustedWorker };

/** A request that the connection allows. Only `planOf` makes one. */
export interface Plan extends Pick<Step, 'host' | 'writes'> {
  request: VendorRequest;
  withCredential: boolean;
}

/** Holds a planned request to the reviewed connection. Throws `Breach`. */
export function planOf(connection: WorkerConnection, planned: PlannedRequest): Plan {
  const { methods, readPosts } = connection.trustedWorker;
  const { method } = planned;
  if (!methods.includes(method))
    throw new Breach('planned a method that is not among the connection\'s "methods"');
  const { server, path, query, host } = addressOf(connection, planned.url);
  const { body, mediaType } = bodyOf(planned);
  const isFetch = method === 'GET' || method === 'HEAD';
  if (isFetch && body !== undefined) throw new Breach(`planned a ${method} with a body`);
  const headers = { ...(mediaType && { 'content-type': mediaType }), ...headersOf(connection, planned) };

  const form = /form/i.test(headers['content-type'] ?? '') ? String(body) : '';
  const { json } = planned;
  if (METHOD_FIELD.test(query) || METHOD_FIELD.test(form) || (isJsonObject(json) && '_method' in json))
    throw new Breach('planned a "_method" field, which could make the request another');

  const isRead = isFetch || (method === 'POST' && server === undefined && readPosts.includes(path));
  return {
    request: { method, server, target: path + query, headers, body },
    host,
    writes: !isRead || planned.writes === true,
    withCredential: planned.credential !== false,
  };
}

function bodyOf({ json, text, base64 }: PlannedRequest): { body?: string | Buffer; mediaType?: string } {
  if ([json, text, base64].filter((each) => each !== undefined).length > 1)
    throw new Breach('planned more than one of "json", "text" and "base64"');
  if (json !== undefined) return { body: stringifyJson(json), mediaType: 'application/json' };
  if (text !== undefined) return { body: text, mediaType: 'text/plain; charset=utf-8' };
  return base64 === undefined
    ? {}
    : { body: Buffer.from(base64, 'base64'), mediaType: 'application/octet-stream' };
}

function headersOf({ auth, headers: own, trustedWorker }: WorkerConnection, planned: PlannedRequest) {
  const fixed = [...Object.keys(own), ...(auth?.scheme === 'header' ? [auth.name.toLowerCase()] : [])];
  const rules = { allowed: trustedWorker.allowHeaders, fixed };
  const entries = Object.entries(planned.headers).map(([written, value]) => {
    const name = written.toLowerCase();
    if (name !== 'accept' && name !== 'content-type' && !isArgumentHeader(name, false, rules))
      throw new Breach('planned a header that the connection\'s "allow_headers" does not allow');
    return [name, value] as const;
  });
  return Object.fromEntries(entries);
}
