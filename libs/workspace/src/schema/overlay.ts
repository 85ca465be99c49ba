import { z } from 'zod';
import { BODY_ENCODINGS, duration } from '#libs/contracts';
import { Keywords } from './capability.js';
import { EffectSection } from './effect.js';
import { Usd } from './models.js';
import { Expression, named, section } from './parts.js';

const Path = z.string().min(1).max(1024);
const Paths = z.array(Path).max(256);
const Description = z.string().min(1).max(8192);

/** These may also stand on a connection, for every tool that has the argument. */
export const withholding = {
  pin: named(Path, z.unknown()).describe(
    'Fixed values, such as path.account: acct_1. They are stored in the clear.',
  ),
  hide: Paths.optional().describe('Optional arguments that no call may give, such as query.expand.'),
};

export const GraphqlSection = section({
  document: z.string().min(1).max(65_536).describe('One query or mutation, with its fragments.'),
  types: z.string().max(262_144).optional().describe('The input types and enums that its variables use.'),
  path: z
    .string()
    .regex(/^(\/[\w.~-]*)+$/, 'expected a path such as /graphql')
    .optional()
    .describe('Follows base_url. /graphql by default, unless base_url ends so.'),
});
export type GraphqlSection = z.infer<typeof GraphqlSection>;

export const Overlay = section({
  name: z
    .string()
    .regex(/^[\w./-]{1,128}$/, 'use 1 to 128 letters, digits, "_", "-", "." and "/"')
    .optional()
    .describe('Takes the place of the operationId, in the identity too.'),
  destructive: z.boolean().optional().describe('The intent is put in the ledger before the call is sent.'),
  read_only: z.boolean().optional().describe('The call changes nothing, so it is safe to send twice.'),
  require: Paths.optional().describe(
    'Arguments that a call must give, though the spec does not say so, such as body.amount.',
  ),
  ...withholding,
  price_usd: Usd.optional().describe('Charged to the budgets for each call that is sent.'),
  description: Description.optional().describe("Replaces the spec's description."),
  keywords: Keywords.optional().describe('More words that should find it in a search.'),
  arguments: named(Path, Description).describe('Descriptions of arguments, such as body.amount: In cents.'),
  body_encoding: z
    .enum(BODY_ENCODINGS)
    .optional()
    .describe('How the body is sent, where the spec is wrong or offers several ways.'),
  response: section({
    keep: Paths.min(1)
      .optional()
      .describe('The only fields of a successful answer to keep, such as data.id.'),
    redact: Paths.optional().describe('Fields whose values are replaced, in any answer.'),
  })
    .optional()
    .describe('Narrows what the agent gets and what is stored.'),
  graphql: GraphqlSection.optional().describe('Makes this a tool of its own, which sends a fixed document.'),
  dedupe: section({
    by: Expression.describe('CEL, such as args.body.order_id.'),
    window: duration('1s', '90d').default('24h'),
  })
    .optional()
    .describe('Calls with no idempotency key and the same value of "by" run once within the window.'),
  effect: EffectSection.optional().describe('How to tell whether the call really had its effect.'),
});
export type Overlay = z.infer<typeof Overlay>;
