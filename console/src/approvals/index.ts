import type { Section } from '../section.js';
import { Inbox, WaitingCount } from './inbox.js';
import { RequestPage } from './request.js';

export const approvals: Section = {
  path: 'approvals',
  label: 'Approvals',
  icon: 'inbox',
  roles: ['admin', 'approver', 'auditor'],
  routes: [
    { index: true, Component: Inbox },
    { path: ':id', Component: RequestPage },
  ],
  Count: WaitingCount,
};
