import { z } from 'zod';
import { Name, TOOL_ID_LENGTH_MAX } from '#libs/contracts';
import { section } from './parts.js';

export const AgentSection = section(
  {
    groups: z.array(Name).optional().describe('Policies name these as Group::"name".'),
    tools: z
      .array(z.string().min(1).max(TOOL_ID_LENGTH_MAX))
      .optional()
      .describe('Globs over tool identities, such as "shop.*". The agent sees no other tool.'),
    visible_when: z.string().min(1).optional().describe('A CEL expression that narrows "tools".'),
    requests_per_minute: z.int().min(1).max(1_000_000_000).optional().describe('No limit by default.'),
  },
  ['models', 'budget_usd_month'],
);
