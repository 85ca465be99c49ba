import { z } from 'zod';
import { HeaderName, secret } from './auth.js';
import { lockKeys } from './federated.js';
import { OpenApiConnection } from './open-api.js';
import { oneOf, section } from './parts.js';

const Identifier = z
  .string()
  .refine((text) => !/[{}*]/.test(text), {
    error: 'must name one account; one that is chosen for each call or agent would be pooled',
    abort: true,
  })
  .regex(/^\w[\w~:.@+=-]{0,254}$/, 'use 1 to 255 letters, digits and _~:.@+=-');
const UrlPath = z
  .string()
  .max(1024)
  .regex(/^(\/(?!\.\.?(\/|\?|$))[\w.~:@=,;+-]*)+(\?[\w.~:@=,;+%&-]*)?$/, 'expected a path, such as /v1');

const workspace = z.string().describe('This workspace. The broker must know the account by the same name.');

const BrokerRef = oneOf('broker', [
  section({
    broker: z.literal('nango'),
    workspace,
    integration: Identifier.describe("The integration's key at Nango."),
    account: Identifier.describe('The connection id at Nango.'),
  }),
  section({
    broker: z.literal('composio'),
    workspace,
    toolkit: z.string().regex(/^[a-z0-9_-]{1,128}$/, "expected a toolkit's slug, such as github"),
    version: z.string().regex(/^\d{8}_\d{2}$/, 'pin a version of the toolkit, such as "20260901_00"'),
    account: Identifier.describe("The connected account's id at Composio."),
  }),
]);

const { custody, base_url, hosts, auth, target, ...shared } = OpenApiConnection.shape;

export const BrokeredConnection = section({
  target: z.literal('catalog_remote'),
  custody: z
    .literal('federated', { error: "a broker holds the vendor's secret, so this can only be federated" })
    .optional(),
  broker_ref: BrokerRef.describe("The account whose secret the broker holds. It is this workspace's alone."),
  broker_url: base_url.optional().describe("The broker's API, if not its hosted one."),
  auth: section({ secret }).describe("The broker's key, never the vendor's secret."),
  base_path: UrlPath.refine((path) => !path.includes('?'), 'must not have a query')
    .optional()
    .describe("Nango: stands between the provider's address and each operation's path."),
  request_id: z
    .union(
      [
        z.literal('none'),
        section({
          header: HeaderName.describe('Where the vendor puts the id of each request.'),
          probe: UrlPath.describe('A small GET, made to check that Nango forwards that header.'),
        }),
      ],
      {
        error: 'expected none, or a header and a path to probe, such as { header: x-request-id, probe: /me }',
      },
    )
    .optional()
    .describe("Nango: the vendor's request id, or none if it gives none."),
  ...lockKeys,
  ...shared,
});
export type BrokeredDraft = Partial<z.infer<typeof BrokeredConnection>>;
