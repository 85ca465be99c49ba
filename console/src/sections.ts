import { approvals } from './approvals/index.js';
import { receipts } from './receipts/index.js';
import type { Section } from './section.js';

export const SECTIONS: Section[] = [approvals, receipts];
