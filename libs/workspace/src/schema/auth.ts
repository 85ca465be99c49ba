import { z } from 'zod';
import { type ConnectionAuth, SecretName } from '#libs/contracts';
import { looksLikeCredential } from '../words.js';
import { oneOf, section } from './parts.js';

export const HeaderName = z
  .string()
  .regex(/^[\w!#$%&'*+.^`|~-]{1,128}$/, 'a header name has letters, digits and "-", and no space or colon');

export const HeaderText = z
  .string()
  .max(4096)
  .regex(/^[ -~]*$/, 'a header takes one line of printable ASCII');

// Many API keys are also valid names, and a name is printed and stored in the clear.
export const secret = SecretName.refine((name) => !looksLikeCredential(name), {
  error: 'this looks like the secret itself; use the name of an environment variable, such as SHOP_TOKEN',
  when: ({ issues }) => issues.length === 0,
}).describe('The name of a secret, never its value.');

export const Auth = oneOf(
  'scheme',
  [
    section({ scheme: z.literal('bearer'), secret }),
    section({
      scheme: z.literal('basic'),
      secret,
      username: z
        .string()
        .regex(/^[^:\r\n]*$/, 'a user name has no colon or line break; the password goes in the secret')
        .optional()
        .describe('Without it, the secret is "user:password".'),
    }),
    section({
      scheme: z.literal('header'),
      secret,
      name: HeaderName.describe('The header that carries the secret.'),
      prefix: HeaderText.optional().describe('Goes before the secret, such as "Token ".'),
    }),
    section({
      scheme: z.literal('query'),
      secret,
      name: z
        .string()
        .regex(/^[!-~]{1,128}$/, 'use 1 to 128 printable ASCII characters, with no space')
        .describe('The query parameter that carries the secret.'),
    }),
  ],
  ['oauth2', 'aws_sigv4'],
) satisfies z.ZodType<ConnectionAuth>;
