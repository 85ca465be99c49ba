import { z } from 'zod';
import { Env, Name } from '#libs/contracts';
import { AgentSection, AgentTemplateSection, TemplateName } from './agent.js';
import { CapabilityName, CapabilitySection } from './capability.js';
import { ConnectionSection } from './connection.js';
import { Decisions } from './decisions.js';
import { LimitSection } from './limit.js';
import { ModelSection, ProviderSection, Usd } from './models.js';
import { RecipientSection } from './notices.js';
import { FormatVersion, named, section } from './parts.js';
import { ApprovalsSection, PersonSection } from './people.js';
import { SignInSection } from './sign-in.js';

export const WorkspaceFile = section({
  version: FormatVersion,
  workspace: Name.describe('Names the workspace in the admin API and the ledger.'),
  env: Env.default('prod').describe('A cf_test_ key never reaches prod.'),
  connections: named(Name, ConnectionSection).describe('The APIs that agents can reach.'),
  capabilities: named(CapabilityName, CapabilitySection).describe('Jobs, and the tools that can do each.'),
  providers: named(Name, ProviderSection).describe('The servers that run models.'),
  models: z
    .array(ModelSection)
    .max(10_000)
    .nullish()
    .describe('Which provider serves a model, and at what price.'),
  budget_usd_month: Usd.optional().describe('A hard limit on what all agents spend in a calendar month.'),
  budget_alerts: z
    .array(z.int().min(1).max(100))
    .max(20)
    .optional()
    .describe('Percentages of any budget at which a budget.threshold notice is sent.'),
  agents: named(Name, AgentSection).describe('Who may hold a key.'),
  sign_in: SignInSection.optional().describe('The issuer whose access tokens are taken.'),
  agent_templates: named(TemplateName, AgentTemplateSection).describe(
    'An agent for each person who signs in.',
  ),
  people: named(Name, PersonSection).describe('Who may approve held calls.'),
  approvals: ApprovalsSection.nullish(),
  notices: named(Name, RecipientSection).describe('Who is told of requests and decisions.'),
  decisions: Decisions,
  limits: z.array(LimitSection).max(256).nullish().describe('Running totals. No approval lifts them.'),
});
