import { z } from 'zod';
import { Dialect, duration, messageOf, microUsdOf, Name, UnsizedCause } from '#libs/contracts';
import { ExactNumber } from '#libs/json';
import { callersSecret, HeaderName, HeaderText } from './auth.js';
import { named, section } from './parts.js';

const USD_CAUSE = 'expected an amount in USD, such as 2.5';

/** An amount of money. The YAML reader keeps the digits of `2.50`, which a double would not print back. */
export const Usd = z
  .preprocess(
    (value) => (value instanceof ExactNumber ? Number(String(value)) : value),
    z.number(USD_CAUSE).min(0, 'must be at least 0').max(1e9, 'must be at most 1000000000'),
  )
  .superRefine(
    (usd, context) => {
      try {
        microUsdOf(usd);
      } catch (error) {
        context.addIssue(messageOf(error));
      }
    },
    { when: ({ issues }) => issues.length === 0 },
  );

export const ModelName = z
  .string()
  .max(256)
  .regex(/^[^\s]([^\t\r\n]*[^\s])?$/, 'a model name is one line, with no space at either end');
const ExactName = ModelName.regex(/^[^*]*$/, 'this takes a name, not a glob');
const Tokens = z.int().min(0).max(100_000_000);

export const ProviderSection = section({
  dialect: Dialect.describe('Any OpenAI-compatible server speaks "openai".'),
  base_url: z
    .string()
    .max(2048)
    .describe("As the vendor's own SDK takes it: with /v1 for openai, without for anthropic."),
  auth: section({ secret: callersSecret })
    .optional()
    .describe('Leave it out for a server that needs no key.'),
  allow_private: z.boolean().optional().describe('Allows loopback and private addresses.'),
  timeout: duration('1s', '1h')
    .optional()
    .describe('How long the provider may stay silent. 10m by default, and at most 1h.'),
  headers: named(HeaderName, HeaderText).describe('Sent with every request. Not for secrets.'),
  cap_field: z
    .enum(['max_completion_tokens', 'max_tokens'])
    .optional()
    .describe('The field that caps a chat completion there. Some servers know only max_tokens.'),
});

const Ceiling = section({
  input_tokens: Tokens.optional(),
  output_tokens: Tokens.optional(),
  fee_usd: Usd.optional().describe('For a charge that tokens do not show. It is charged whole.'),
}).refine((ceiling) => Object.keys(ceiling).length > 0, 'give input_tokens, output_tokens or fee_usd');

export const ModelSection = section({
  match: ModelName.describe('A name, or a glob such as "gpt-*". An exact name wins, else the first glob.'),
  provider: Name,
  upstream: ExactName.optional().describe("The provider's name for the model, where that differs."),
  aliases: z.array(ExactName).max(64).optional().describe('Other names for it. Not for a glob.'),
  fallbacks: z
    .array(ExactName)
    .max(8)
    .optional()
    .describe('Tried in order if it fails before its first byte.'),
  price: section({
    input: Usd,
    output: Usd.optional(),
    cache_read: Usd.optional(),
    cache_write: Usd.optional(),
    cache_write_long: Usd.optional(),
  })
    .optional()
    .describe('USD for a million tokens. A rate that is left out is the input rate.'),
  default_output_tokens: Tokens.min(16)
    .optional()
    .describe('The cap for a request that has none. 4096 under a budget.'),
  ceilings: section(Object.fromEntries(UnsizedCause.options.map((cause) => [cause, Ceiling.optional()])))
    .optional()
    .describe('What to reserve for input that cannot be sized from its bytes.'),
});
