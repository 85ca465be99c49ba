import { z } from 'zod';
import { ErrorBody } from './errors.js';
import { idSchema, Name } from './ids.js';
import { Env } from './keys.js';
import { type Ceilings, type Dialect, ModelEndpoint, RequestSize } from './model-request.js';
import type { Price } from './money.js';
import { Work } from './work.js';

export interface Provider {
  name: string;
  dialect: Dialect;
  baseUrl: string;
  /** The name of its secret. A server of one's own may need none. */
  secret?: string;
  allowPrivate: boolean;
  /** How long it may stay silent, before its status or within its reply. */
  timeoutMs: number;
  /** Sent with every request. Names are in lower case. */
  headers: Record<string, string>;
  capField?: 'max_completion_tokens' | 'max_tokens';
}

export interface ModelEntry {
  /** A name, or a glob over names. */
  match: string;
  provider: string;
  /** The provider's name for the model, where that differs. */
  upstream?: string;
  aliases: string[];
  fallbacks: string[];
  price?: Price;
  outputTokensDefault?: number;
  ceilings: Ceilings;
}

const attempt = {
  /** Names the attempt, its reservation and its permit. */
  id: idSchema('att'),
  workspace: Name,
  agent: Name,
  keyId: idSchema('key'),
  work: Work.optional(),
  endpoint: ModelEndpoint,
  /** As the caller named it. */
  model: z.string(),
  size: RequestSize,
};

/** Edge asks policy for one attempt at a model call. It holds no prompt text. */
export const ModelCallMessage = z.looseObject({
  v: z.literal(1),
  traceparent: z.string().optional(),
  ...attempt,
  keyEnv: Env,
  keyExpiresAt: z.int().optional(),
  /** The first of the model's fallbacks to consider. Absent for the model itself. */
  fallback: z.int().nonnegative().optional(),
  replyTo: idSchema('rep'),
});
export type ModelCallMessage = z.infer<typeof ModelCallMessage>;

/** With no `error`, a permit now waits under the call's id. */
export const ModelReplyMessage = z.looseObject({ v: z.literal(1), error: ErrorBody.optional() });
export type ModelReplyMessage = z.infer<typeof ModelReplyMessage>;

/** What policy saw and allowed. It is kept in Redis with the reservation, and dispatch can take it once. */
export interface ModelPermit extends z.infer<z.ZodObject<typeof attempt>> {
  format: 1;
  traceparent?: string;
  snapshotVersion: number;
  decidedAt: number;
  /** The model that will answer, with any alias or fallback followed. */
  served: string;
  /** The cap to add if the request has none. */
  outputTokensDefault?: number;
  /** The worst case, `feeMicroUsd` included. */
  reservedMicroUsd: number;
  reservedTokens: number;
  feeMicroUsd: number;
  nextFallback?: number;
}

/** On an answer from dispatch: the attempt failed before its first byte, and this fallback comes next. */
export const FALLBACK_HEADER = 'counterfoil-fallback';
/** On an answer from dispatch: it is an error of the gateway's own, with this code. */
export const ERROR_HEADER = 'counterfoil-error';
export const MODEL_PERMIT_ROUTE = '/internal/v1/model-calls';
