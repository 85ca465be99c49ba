import { z } from 'zod';
import { duration, Name } from '#libs/contracts';
import { section } from './parts.js';
import { IssuerText } from './sign-in.js';

export const PersonSection = section({
  groups: z.array(Name).max(256).optional().describe('Policies name these in @approvers("name").'),
  slack: z
    .string()
    .regex(/^[UW][A-Z0-9]{2,31}$/, 'expected a Slack member id, such as U012AB3CD, and not a handle')
    .optional()
    .describe('Their Slack member id, so that they can decide with the buttons.'),
  subject: IssuerText.optional().describe('The "sub" of their access tokens.'),
});

export const ApprovalsSection = section({
  expires_after: duration('1s', '30d')
    .optional()
    .describe('How long after a call is held it can be approved and run. 24h by default.'),
});
