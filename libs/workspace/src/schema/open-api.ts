import { z } from 'zod';
import { duration, WebhookScheme } from '#libs/contracts';
import { Auth, HeaderName, HeaderText, secret } from './auth.js';
import { Decisions } from './decisions.js';
import { Overlay, withholding } from './overlay.js';
import { named, section } from './parts.js';

export const OpenApiConnection = section({
  target: z.literal('open_api'),
  custody: z
    .enum(['gateway', 'federated'])
    .optional()
    .describe("Who holds the vendor's secret: our vault, or a third party, which makes the tier federated."),
  base_url: z.string().max(2048).describe("Each operation's path is added to this URL."),
  hosts: z
    .array(z.string().max(300))
    .max(64)
    .optional()
    .describe(
      'Other hosts that an operation may use, with the credential, or a redirect may lead to, without.',
    ),
  spec: z
    .string()
    .min(1)
    .max(1024)
    .optional()
    .describe('An OpenAPI document, relative to this folder. May end in .gz. GraphQL tools need none.'),
  operations: z
    .array(z.string().min(1).max(1024))
    .min(1)
    .max(4096)
    .optional()
    .describe('Globs over operationIds, or "METHOD /path". One that begins with "!" excludes.'),
  risk: z.enum(['normal', 'high']).optional().describe('A connection of high risk can never be federated.'),
  auth: Auth.optional().describe('How the secret joins each request.'),
  allow_private: z.boolean().optional().describe('Allows loopback and private addresses.'),
  // Edge waits 55 s for a reply, and the ring needs the rest.
  timeout: duration('1ms', '50s')
    .optional()
    .describe('How long the vendor may take. 30s by default, and at most 50s.'),
  headers: named(HeaderName, HeaderText).describe('Sent with every request. Not for secrets.'),
  allow_headers: z
    .array(HeaderName)
    .max(256)
    .optional()
    .describe('The headers in the spec that an agent may set: names, or prefixes that end in *.'),
  idempotency: section({
    header: HeaderName.describe('Carries the receipt id on every write, such as Idempotency-Key.'),
    window: duration('1m', '365d').describe('How long the vendor remembers a key.'),
  })
    .optional()
    .describe('Only for a vendor that runs a request once for each key. A lost call is then sent again.'),
  webhook: section({
    scheme: WebhookScheme,
    secret,
    url: z
      .string()
      .regex(/^https?:\/\/[^\s#]+$/, 'expected an http:// or https:// URL')
      .optional()
      .describe('The public URL that the vendor posts to. Twilio signs it.'),
  })
    .optional()
    .describe('How the vendor signs its events.'),
  decisions: Decisions,
  ...withholding,
  tools: named(z.string(), Overlay).describe(
    'Corrections to imported tools, by operationId or "METHOD /path".',
  ),
});
export type ConnectionDraft = Partial<z.infer<typeof OpenApiConnection>>;
