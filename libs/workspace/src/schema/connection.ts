import { z } from 'zod';
import { Auth, HeaderName, HeaderText } from './auth.js';
import { Overlay } from './overlay.js';
import { choiceCause, named, oneOf, section } from './parts.js';

const DURATION_CAUSE = 'expected a whole number with its unit, such as 30s or 500ms';

export const OpenApiConnection = section(
  {
    target: z.literal('open_api'),
    custody: z
      .literal('gateway', { error: ({ input }) => choiceCause(input, ['gateway'], ['federated']) })
      .optional()
      .describe("Who holds the vendor's secret."),
    base_url: z.string().max(2048).describe("Each operation's path is added to this URL."),
    spec: z
      .string()
      .min(1)
      .max(1024)
      .describe('An OpenAPI document, relative to this folder. May end in .gz.'),
    auth: Auth.optional().describe('How the secret joins each request.'),
    allow_private: z.boolean().optional().describe('Allows loopback and private addresses.'),
    timeout: z
      .string(DURATION_CAUSE)
      .regex(/^\d+(ms|s|m)$/, DURATION_CAUSE)
      .optional()
      .describe('How long the vendor may take. 30s by default, and at most 50s.'),
    headers: named(HeaderName, HeaderText).describe('Sent with every request. Not for secrets.'),
    tools: named(z.string(), Overlay).describe('Corrections to imported tools, by operationId.'),
  },
  ['url', 'broker_ref', 'risk', 'trust', 'decisions'],
);
export type ConnectionDraft = Partial<z.infer<typeof OpenApiConnection>>;

export const ConnectionSection = oneOf(
  'target',
  [OpenApiConnection],
  ['mcp_remote', 'catalog_remote', 'worker'],
);
