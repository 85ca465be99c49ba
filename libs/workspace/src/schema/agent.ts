import { z } from 'zod';
import { Name, TEMPLATE_NAME_LENGTH_MAX, TOOL_ID_LENGTH_MAX } from '#libs/contracts';
import { ModelName, Usd } from './models.js';
import { section } from './parts.js';
import { IssuerGroups, IssuerText } from './sign-in.js';

const terms = {
  groups: z.array(Name).optional().describe('Policies name these as Group::"name".'),
  tools: z
    .array(z.string().min(1).max(TOOL_ID_LENGTH_MAX))
    .optional()
    .describe('Globs over tool identities, such as "shop.*". The agent sees no other tool.'),
  visible_when: z.string().min(1).optional().describe('A CEL expression that narrows "tools".'),
  discovery: z
    .enum(['full', 'progressive'])
    .optional()
    .describe('progressive lists only search_tools, describe_tool and call_tool. full by default.'),
  requests_per_minute: z.int().min(1).max(1_000_000_000).optional().describe('No limit by default.'),
  models: z.array(ModelName).optional().describe('Globs over model names. The agent sees no other model.'),
  tokens_per_minute: z.int().min(1).max(1_000_000_000_000).optional().describe('No limit by default.'),
  budget_usd_month: Usd.optional().describe('A hard limit on what all its keys spend in a calendar month.'),
};

export const AgentSection = section({
  ...terms,
  key_budget_usd_month: Usd.optional().describe('The same, for each of its keys alone.'),
  owner: Name.optional().describe('The person who answers for the agent, and so cannot approve its calls.'),
  subjects: z.array(IssuerText).max(256).optional().describe('An access token with such a "sub" acts as it.'),
});

export const TemplateName = Name.max(TEMPLATE_NAME_LENGTH_MAX);

export const AgentTemplateSection = section({
  members: IssuerGroups.min(1).describe(
    "The issuer's groups. Each person in one gets an agent of their own.",
  ),
  ...terms,
});
