import { z } from 'zod';
import { idSchema, Name } from './ids.js';
import { CaseId } from './work.js';

/** `intent` is the one under which the change was asked for. */
const aboutCase = { caseId: CaseId, intent: z.string().optional() };
/** `runId` is also the `keyId` in the receipts of the worker's calls. */
const aboutRun = { ...aboutCase, binding: Name, runId: idSchema('key') };

/** What the ledger keeps of a case. It is kept for good, so it has no scope, context or free text. */
export const CaseChange = z.discriminatedUnion('action', [
  z.looseObject({
    action: z.literal('case_opened'),
    ...aboutCase,
    definition: Name,
    snapshotVersion: z.int(),
    parentId: CaseId.optional(),
  }),
  z.looseObject({
    action: z.literal('binding_dispatched'),
    ...aboutRun,
    worker: z.string(),
    intents: z.array(z.string()),
    expiresAt: z.iso.datetime(),
  }),
  z.looseObject({ action: z.literal('binding_renewed'), ...aboutRun, expiresAt: z.iso.datetime() }),
  z.looseObject({ action: z.literal('binding_ended'), ...aboutRun, outcome: z.string() }),
  z.looseObject({ action: z.literal('case_closed'), ...aboutCase, state: z.string() }),
]);
export type CaseChange = z.infer<typeof CaseChange>;

const ACTIONS = new Set<string>(CaseChange.options.map(({ shape }) => shape.action.value));

export function isCaseChange(change: { action: string }): change is CaseChange {
  return ACTIONS.has(change.action);
}
