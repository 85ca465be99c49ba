import { text } from 'node:stream/consumers';
import type { CaseDetail, CaseEvent, Receipt, UsageTotal } from '#libs/contracts';
import { parseJson } from '#libs/json';
import type { AdminClient } from './admin-client.js';
import { reportOf, type UsageRow } from './usage-report.js';

const RECEIPTS_MAX = 1000;
const DEPTH_MAX = 64;

/** A case with its whole timeline, its latest receipts in order, and what its own workers cost. */
export interface CaseReport extends Omit<CaseDetail, 'nextAfter'> {
  receipts: Receipt[];
  /** Where older receipts go on, if there are any. */
  receiptsBefore?: number;
  cost: { microUsd: number; usage: UsageRow[] };
}

/** Reads an answer in which a scope or a signal may hold numbers that `JSON.parse` would round. */
export async function exactlyFrom<T>(answer: AsyncIterable<Buffer>): Promise<T> {
  return parseJson(await text(answer), DEPTH_MAX) as T;
}

export async function caseReportOf(workspace: AdminClient, id: string): Promise<CaseReport> {
  const { nextAfter, ...detail } = await exactlyFrom<CaseDetail>(workspace.download(['cases', id]));
  for (let after = nextAfter; after !== undefined;) {
    const page = await exactlyFrom<{ events: CaseEvent[]; nextAfter?: number }>(
      workspace.download(['cases', id, 'events'], { after }),
    );
    detail.timeline.push(...page.events);
    after = page.nextAfter;
  }
  const [{ receipts, nextBefore }, { usage }] = await Promise.all([
    workspace.get<{ receipts: Receipt[]; nextBefore?: number }>(['receipts'], {
      case: id,
      limit: RECEIPTS_MAX,
    }),
    workspace.get<{ usage: UsageTotal[] }>(['usage'], { case: id }),
  ]);
  return {
    ...detail,
    receipts: receipts.toReversed(),
    receiptsBefore: nextBefore,
    cost: {
      microUsd: usage.reduce((sum, { microUsd }) => sum + microUsd, 0),
      usage: reportOf(usage, ['binding', 'model', 'tool']).rows,
    },
  };
}
