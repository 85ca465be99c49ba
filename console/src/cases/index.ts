import type { Section } from '../section.js';
import { CasePage } from './case.js';
import { CaseList } from './list.js';

export const cases: Section = {
  path: 'cases',
  label: 'Cases',
  icon: 'case',
  roles: ['admin', 'auditor'],
  routes: [
    { index: true, Component: CaseList },
    { path: ':id', Component: CasePage },
  ],
};
