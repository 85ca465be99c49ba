import { z } from 'zod';
import { Name } from '#libs/contracts';
import { secret } from './auth.js';
import { oneOf, section } from './parts.js';

const common = {
  events: z
    .array(z.string().min(1).max(128))
    .min(1)
    .max(64)
    .default(['*'])
    .describe('Globs over the types of notice, such as "approval.*".'),
  groups: z.array(Name).min(1).max(256).optional().describe('Only approvals that need one of these groups.'),
  allow_private: z
    .boolean()
    .default(false)
    .describe('Loopback and private addresses are refused without it.'),
};

export const RecipientSection = oneOf('target', [
  section({
    target: z.literal('webhook'),
    url: z.string().max(2048),
    secret: secret.describe('The name of the secret that signs each notice: "whsec_" and base64.'),
    ...common,
  }),
  section({
    target: z.literal('slack'),
    channel: z.string().min(1).max(128).describe("The channel's id, such as C012AB3CD."),
    secret: secret.describe("The name of the secret that holds the bot's token."),
    signing_secret: secret.describe("The name of the secret that holds the app's signing secret."),
    base_url: z.string().max(2048).default('https://slack.com/api'),
    ...common,
  }),
]);
