import { z } from 'zod';
import { SpendReport, type Standing, type UsageTotal } from '#libs/contracts';
import { SpendQuery } from '#libs/overview';
import { UsageQuery } from '../spend.controller.js';
import { named, type Operations, shapeOf, text, whole } from './operation.js';

const answer = named('Standing', shapeOf<Standing>({ spentMicroUsd: whole, reservedMicroUsd: whole }));

const Usage = shapeOf<UsageTotal>({
  workspace: text,
  day: z.iso.date(),
  agent: text,
  kind: text,
  name: text,
  caseId: text.optional(),
  binding: text.optional(),
  calls: whole,
  failures: whole,
  partials: whole,
  durationMs: whole,
  inputTokens: whole,
  cacheReadTokens: whole,
  cacheWriteTokens: whole,
  outputTokens: whole,
  microUsd: whole,
});

export const SPEND: Operations = {
  'GET /spend': {
    id: 'getSpend',
    summary: "Sum a month's spend by day, agent and model",
    query: SpendQuery,
    answer: named('Spend', SpendReport),
  },
  'GET /usage': {
    id: 'listUsage',
    summary: 'List usage by day, agent, and tool or model',
    query: UsageQuery,
    answer: z.object({ usage: z.array(named('Usage', Usage)), dropped: whole }),
  },
  'GET /budget': {
    id: 'getWorkspaceBudget',
    summary: 'Read what the workspace has spent this month',
    answer,
  },
  'GET /agents/{agent}/budget': {
    id: 'getAgentBudget',
    summary: 'Read what an agent has spent this month',
    answer,
  },
  'GET /keys/{id}/budget': { id: 'getKeyBudget', summary: 'Read what a key has spent this month', answer },
};
