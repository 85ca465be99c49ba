import { z } from 'zod';
import { Env, Name } from '#libs/contracts';
import { AgentSection } from './agent.js';
import { ConnectionSection } from './connection.js';
import { LimitSection } from './limit.js';
import { FormatVersion, named, section } from './parts.js';

export const WorkspaceFile = section(
  {
    version: FormatVersion,
    workspace: Name.describe('Names the workspace in the admin API and the ledger.'),
    env: Env.default('prod').describe('A cf_test_ key never reaches prod.'),
    connections: named(Name, ConnectionSection).describe('The APIs that agents can reach.'),
    agents: named(Name, AgentSection).describe('Who may hold a key.'),
    limits: z.array(LimitSection).max(256).nullish().describe('Running totals. No approval lifts them.'),
  },
  ['providers', 'models', 'people', 'decisions'],
);
