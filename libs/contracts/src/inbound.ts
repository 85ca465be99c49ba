import { z } from 'zod';
import { ErrorBody } from './errors.js';
import { Name } from './ids.js';

export const INBOUND_BYTES_MAX = 1024 * 1024;

/** A request that came with no key. Nobody has read its body, and nothing in it is trusted yet. */
const unchecked = {
  v: z.literal(1),
  traceparent: z.string().optional(),
  /** As the URL named it. There may be no such workspace. */
  workspace: Name,
  receivedAt: z.int(),
  /** Only those that carry a signature. Names are in lower case. */
  headers: z.record(z.string(), z.string()),
  /** What followed the "?", undecoded. */
  query: z.string(),
  /** The bytes, in base64. */
  body: z.string(),
};
export type Unchecked = z.infer<z.ZodObject<typeof unchecked>>;

/** What edge passes to dispatch, which alone can check a signature. */
export const InboundMessage = z.discriminatedUnion('kind', [
  z.looseObject({ ...unchecked, kind: z.literal('vendor_webhook'), connection: Name }),
  z.looseObject({ ...unchecked, kind: z.literal('slack_callback') }),
]);
export type InboundMessage = z.infer<typeof InboundMessage>;
export type InboundOf<K extends InboundMessage['kind']> = Extract<InboundMessage, { kind: K }>;

/** With no `error`, what the request said is durable. */
export const InboundReply = z.looseObject({ error: ErrorBody.optional() });
export type InboundReply = z.infer<typeof InboundReply>;
