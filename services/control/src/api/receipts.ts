import { z } from 'zod';
import {
  ApprovalDecision,
  ApprovalLink,
  ApprovalRule,
  type OutcomeEntry,
  type Evidence,
  type Receipt,
  ReceiptSummary,
  type Resolution,
  SignedIn,
  Step,
  Tier,
  Trust,
} from '#libs/contracts';
import { BundleQuery, ConsistencyQuery, InclusionQuery, RotateBody } from '../ledger.controller.js';
import { EraseBody, Filter, Page, ResolveBody } from '../receipts.controller.js';
import { named, type Operations, shapeOf, text, texts, time, whole } from './operation.js';

const EvidenceShape = shapeOf<Evidence>({
  source: z.enum(['response', 'readback', 'lookup', 'webhook']),
  finding: z.enum(['confirms', 'contradicts', 'inconclusive']),
  trust: named('Trust', Trust),
  condition: text,
  observedAt: time,
  occurredAt: time.optional(),
  via: text.optional(),
  vendorStatus: whole.optional(),
  vendorId: text.optional(),
  bodyDigest: text,
});

const ReceiptShape = named(
  'Receipt',
  shapeOf<Receipt & Pick<OutcomeEntry, 'requested'>>({
    ...ReceiptSummary.shape,
    workspace: text,
    statement: text
      .optional()
      .describe('The words to show it by, where its outcome alone would claim too much.'),
    agent: text,
    caseId: text.optional(),
    binding: text.optional(),
    openedBy: text.optional(),
    keyId: text,
    signedIn: SignedIn.optional(),
    requestId: text,
    traceId: text.optional(),
    tool: text,
    tier: named('Tier', Tier).optional(),
    snapshotVersion: whole.optional(),
    policies: texts,
    approvals: z.array(ApprovalLink).optional(),
    requested: z.object({ rules: z.array(ApprovalRule), expiresAt: time }).optional(),
    decisions: z.array(ApprovalDecision).optional(),
    argumentsDigest: text,
    receivedAt: time,
    decidedAt: time.optional(),
    sentAt: time.optional(),
    endedAt: time.optional(),
    errorCode: text.optional(),
    vendorStatus: whole.optional(),
    vendorRequestId: text.optional(),
    schemaMismatch: text.optional(),
    tries: whole.optional(),
    redirects: whole.optional(),
    resent: z.boolean().optional(),
    steps: z.array(named('Step', Step)).optional(),
    checkUntil: time.optional(),
    evidence: z.array(named('Evidence', EvidenceShape)),
    unverifiedBecause: text.optional(),
    resolution: shapeOf<Resolution>({ ...ResolveBody.shape, by: text, at: time }).optional(),
    replays: whole,
    positions: z.array(whole),
  }),
);

export const RECEIPTS: Operations = {
  'GET /receipts': {
    id: 'listReceipts',
    summary: 'Search receipts, newest first',
    query: Page,
    answer: z.object({ receipts: z.array(ReceiptShape), nextBefore: whole.optional() }),
  },
  'GET /receipts.csv': {
    id: 'downloadReceipts',
    summary: 'Download every receipt that matches',
    query: Filter,
    answer: 'text/csv',
  },
  'GET /receipts/{id}': { id: 'getReceipt', summary: 'Read a receipt', answer: ReceiptShape },
  'GET /receipts/{id}/arguments': {
    id: 'getArguments',
    summary: "Read a call's exact arguments, and the salt of their digest",
    answer: z.object({ arguments: text.describe('JSON text.'), salt: text }),
  },
  'POST /receipts/{id}/resolve': {
    id: 'resolveReceipt',
    summary: 'Record what became of a call whose outcome is unknown',
    body: ResolveBody,
    answer: ReceiptShape,
  },
  'POST /receipts/{id}/erase': {
    id: 'eraseReceipt',
    summary: "Erase a call's arguments and result",
    body: EraseBody,
  },
};

const proven = { proof: texts, checkpoint: text.optional().describe('Present at the latest size.') };

export const LEDGER: Operations = {
  'GET /ledger/key': {
    id: 'getLedgerKey',
    summary: 'Read the verifier key',
    answer: z.object({ vkey: text, retired: texts.optional() }),
  },
  'POST /ledger/key/rotate': {
    id: 'rotateLedgerKey',
    summary: 'Pass the ledger to a new signing key',
    body: RotateBody,
    answer: z.object({ vkey: text, retired: text, handedOver: z.boolean() }),
  },
  'GET /ledger/checkpoint': {
    id: 'getCheckpoint',
    summary: 'Read the latest signed checkpoint',
    answer: z.object({ size: whole, checkpoint: text }),
  },
  'GET /ledger/inclusion': {
    id: 'proveInclusion',
    summary: 'Prove that an entry is in the ledger',
    query: InclusionQuery,
    answer: z.object({ position: whole, leaf: text, size: whole, ...proven }),
  },
  'GET /ledger/consistency': {
    id: 'proveConsistency',
    summary: 'Prove that the ledger only grew between two sizes',
    query: ConsistencyQuery,
    answer: z.object({ from: whole, to: whole, ...proven }),
  },
  'GET /ledger/export': {
    id: 'exportLedger',
    summary: 'Download every entry, then the checkpoint',
    answer: 'application/jsonl',
  },
  'GET /ledger/bundle': {
    id: 'downloadBundle',
    summary: 'Download the proof of one receipt, or of a period',
    query: BundleQuery,
    answer: 'application/jsonl',
  },
};
