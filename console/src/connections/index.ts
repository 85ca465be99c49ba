import type { Section } from '../section.js';
import { ConnectionPage } from './connection.js';
import { ConnectionList } from './list.js';

export const connections: Section = {
  path: 'connections',
  label: 'Connections',
  icon: 'plug',
  roles: ['admin', 'auditor'],
  routes: [
    { index: true, Component: ConnectionList },
    { path: ':name/:view?', Component: ConnectionPage },
  ],
};
