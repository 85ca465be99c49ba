import { z } from 'zod';
import { AGENT_SLOT } from '#libs/contracts';
import { looksLikeCredential } from '../words.js';
import { named, oneOf, section } from './parts.js';

export const HeaderName = z
  .string()
  .regex(/^[\w!#$%&'*+.^`|~-]{1,128}$/, 'a header name has letters, digits and "-", and no space or colon');

export const HeaderText = z
  .string()
  .max(4096)
  .regex(/^[ -~]*$/, 'a header takes one line of printable ASCII');

// Many API keys are also valid names, and a name is printed and stored in the clear.
function nameOnly(name: z.ZodString): z.ZodString {
  return name.refine((text) => !looksLikeCredential(text), {
    error: 'this looks like the secret itself; use the name of an environment variable, such as SHOP_TOKEN',
    when: ({ issues }) => issues.length === 0,
  });
}

const VARIABLE_CAUSE = 'use the name of an environment variable, such as SHOP_TOKEN';

export const secret = nameOnly(z.string().regex(/^[A-Za-z_]\w{0,127}$/, VARIABLE_CAUSE)).describe(
  'The name of a secret, never its value.',
);

/** For what an agent's own call carries. An agent's name adds up to 64 characters. */
export const callersSecret = nameOnly(
  z
    .string()
    .regex(
      /^[A-Za-z_](\w{0,127}|(?=.{0,70}$)\w*\{agent\}\w*)$/,
      `${VARIABLE_CAUSE}, or SHOP_${AGENT_SLOT} for one for each agent`,
    ),
).describe(`The name of a secret, never its value. With ${AGENT_SLOT} in it, each agent has its own.`);

const Url = z.string().max(2048);
const AwsName = z.string().regex(/^[a-z0-9-]{1,64}$/, 'use lower-case letters, digits and "-"');

const OAuth = section({
  scheme: z.literal('oauth2'),
  grant: z
    .enum(['client_credentials', 'authorization_code'])
    .optional()
    .describe('By default, authorization_code if there is an authorization_url.'),
  token_url: Url,
  authorization_url: Url.optional().describe('Where "counterfoil connectors login" sends a person.'),
  client_id: z.string().regex(/^[ -~]{1,512}$/, 'use 1 to 512 printable ASCII characters'),
  secret: callersSecret.optional().describe('The name of the client secret. A public client has none.'),
  client_auth: z
    .enum(['basic', 'body'])
    .optional()
    .describe('Where the client secret goes in a token request. basic by default.'),
  scopes: z
    .array(z.string().regex(/^[!#-[\]-~]{1,512}$/, 'a scope has no space or quote; list each by itself'))
    .max(200)
    .optional(),
  params: named(z.string().min(1).max(128), z.string().max(2048)).describe(
    'More parameters, such as audience: for the authorization request if there is one, else for the token request.',
  ),
  per_agent: z.boolean().optional().describe('Gives each agent tokens, and a login, of its own.'),
  redirect_uri: Url.refine(
    (url) => /^https?:\/\/[^\s#]+$/.test(url) && URL.canParse(url),
    'expected an http:// or https:// URL with no fragment',
  )
    .optional()
    .describe('As it is registered with the vendor. By default, /callback on any port of 127.0.0.1.'),
  issuer: Url.optional().describe('If given, the answer to a login must name it as "iss".'),
});

const Aws = section({
  scheme: z.literal('aws_sigv4'),
  secret: callersSecret.describe(
    'Names ACCESS_KEY_ID:SECRET_ACCESS_KEY, with :SESSION_TOKEN if there is one.',
  ),
  region: AwsName.describe('Such as eu-west-1.'),
  service: AwsName.describe('The name that the service is signed under, such as s3 or sqs.'),
  access_key_id: z
    .string()
    .regex(/^\w{1,128}$/, 'an access key id has letters and digits')
    .optional()
    .describe('With it, the secret is the secret access key alone.'),
});

export const Auth = oneOf('scheme', [
  section({ scheme: z.literal('bearer'), secret: callersSecret }),
  section({
    scheme: z.literal('basic'),
    secret: callersSecret,
    username: z
      .string()
      .regex(/^[^:\r\n]*$/, 'a user name has no colon or line break; the password goes in the secret')
      .optional()
      .describe('Without it, the secret is "user:password".'),
  }),
  section({
    scheme: z.literal('header'),
    secret: callersSecret,
    name: HeaderName.describe('The header that carries the secret.'),
    prefix: HeaderText.optional().describe('Goes before the secret, such as "Token ".'),
  }),
  section({
    scheme: z.literal('query'),
    secret: callersSecret,
    name: z
      .string()
      .regex(/^[!-~]{1,128}$/, 'use 1 to 128 printable ASCII characters, with no space')
      .describe('The query parameter that carries the secret.'),
  }),
  OAuth,
  Aws,
]);
