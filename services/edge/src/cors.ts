import type { FastifyReply, FastifyRequest } from 'fastify';

const PREFLIGHT_KEPT_S = 600;

/**
 * Lets a page read its answers. Only for a request whose Origin has passed the check.
 * Gives true for a preflight, which carries no key and has now been answered.
 */
export function answeredPreflight({ method, headers }: FastifyRequest, reply: FastifyReply): boolean {
  if (headers.origin === undefined) return false;
  void reply.headers({
    'access-control-allow-origin': headers.origin,
    'access-control-expose-headers': '*',
    vary: 'origin',
  });
  if (method !== 'OPTIONS' || !headers['access-control-request-method']) return false;
  void reply
    .code(204)
    .headers({
      'access-control-allow-methods': '*',
      'access-control-allow-headers': headers['access-control-request-headers'] ?? '',
      'access-control-max-age': PREFLIGHT_KEPT_S,
    })
    .send();
  return true;
}
