import type { Section } from '../section.js';
import { AgentPage } from './agent.js';
import { AgentsAndKeys } from './list.js';

export const agents: Section = {
  path: 'agents',
  label: 'Agents and keys',
  shortLabel: 'Agents',
  icon: 'key',
  roles: ['admin', 'auditor'],
  routes: [
    { index: true, Component: AgentsAndKeys },
    { path: ':name', Component: AgentPage },
  ],
};
