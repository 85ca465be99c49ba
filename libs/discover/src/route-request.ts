import { z } from 'zod';
import { checked, Refusal, Trust } from '#libs/contracts';
import { JsonError, parseJson } from '#libs/json';
import { QueryText, ResultLimit } from './query.js';

// Strict, because a misspelt floor would otherwise be no floor.
const RouteRequest = z
  .strictObject({
    query: QueryText.optional(),
    capability: z.string().min(1).max(64).optional(),
    min_evidence: Trust.default('untrusted'),
    limit: ResultLimit,
  })
  .refine(({ query, capability }) => (query ?? capability) !== undefined, 'give "query" or "capability"');
export type RouteRequest = z.infer<typeof RouteRequest>;

/** Reads the body of `POST /v1/route`. */
export function routeRequestOf(body: string): RouteRequest {
  try {
    return checked(RouteRequest, parseJson(body));
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    throw new Refusal('invalid_request', `The body cannot be read as JSON: ${error.message}.`);
  }
}
