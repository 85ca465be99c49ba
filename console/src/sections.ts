import { agents } from './agents/index.js';
import { approvals } from './approvals/index.js';
import { cases } from './cases/index.js';
import { connections } from './connections/index.js';
import { receipts } from './receipts/index.js';
import type { Section } from './section.js';
import { spend } from './spend/index.js';

export const SECTIONS: Section[] = [approvals, receipts, spend, connections, agents, cases];
