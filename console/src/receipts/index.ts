import type { Section } from '../section.js';
import { ReceiptList } from './list.js';
import { ReceiptPage } from './receipt.js';

export const receipts: Section = {
  path: 'receipts',
  label: 'Receipts',
  icon: 'receipt',
  roles: ['admin', 'auditor'],
  routes: [
    { index: true, Component: ReceiptList },
    { path: ':id', Component: ReceiptPage },
  ],
};
