import type { Section } from '../section.js';
import { SpendPage } from './spend.js';

export const spend: Section = {
  path: 'spend',
  label: 'Spend',
  icon: 'chart',
  roles: ['admin', 'auditor'],
  routes: [{ index: true, Component: SpendPage }],
};
