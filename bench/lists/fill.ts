import { hash, randomBytes } from 'node:crypto';
import { sql } from 'kysely';
import { entryIdOf, type Id, NO_USAGE, newId, type Outcome, type OutcomeOf } from '#libs/contracts';
import { Signer } from '#libs/ledger';
import { additionOf, Strongbox } from '#libs/recording';
import { type Addition, Database, LedgerWriter, UsageTable } from '#libs/sql';
import { KEYS, WORKSPACE } from '../ledger/filled.js';
import { AGENTS, MODELS, toolsOf } from './workspace.js';

const DAY_MS = 24 * 60 * 60_000;
export const DAYS = 90;
const BATCH_SIZE = 2000;
const TOOLS = new Map(AGENTS.map((agent) => [agent, toolsOf(agent)]));
const keyId = newId('key');

/** The n-th is about as likely as 1/n, so the first few have most of the traffic. */
function skewed<T>(items: T[]): T {
  return items[Math.floor((items.length + 1) ** Math.random()) - 1] as T;
}

function outcomeOf(n: number): Outcome {
  if (n % 5003 === 0) return 'unknown';
  return (
    (['held', 'held', 'denied', 'denied', 'failed', 'failed', 'failed'] as const)[n % 100] ?? 'succeeded'
  );
}

function callOf(n: number, at: number, cases: string[]): OutcomeOf<'outcome'> {
  const [agent, receiptId, outcome] = [skewed(AGENTS), newId('rcpt'), outcomeOf(n)];
  const tool = {
    id: skewed(TOOLS.get(agent) ?? []),
    tier: 'native',
    readOnly: false,
    destructive: false,
  } as const;
  const link = outcome === 'held' ? { id: newId('apr'), heldReceiptId: receiptId } : undefined;
  const rules = [{ policy: 'large', digest: '', group: n % 2 ? 'finance' : 'legal' }];
  const caseId = n % 97 === 0 ? skewed(cases) : undefined;
  const work = {
    definition: 'dispute',
    binding: 'review',
    scope: '{}',
    opener: { agent },
    tools: [],
    models: [],
  };
  return {
    v: 1,
    kind: 'outcome',
    receiptId,
    requestId: newId('req'),
    replyTo: 'rep_0',
    workspace: WORKSPACE,
    agent,
    keyId,
    keyEnv: 'prod',
    work: caseId === undefined ? undefined : { ...work, caseId },
    tool: tool.id,
    arguments: `{"body":{"sku":"kettle","quantity":${n}}}`,
    receivedAt: at,
    decision: { snapshotVersion: 1, policies: ['all'], decidedAt: at, tool, approvals: link && [link] },
    approvalRequest: link && { format: 1, ...link, agent, tool: tool.id, rules, expiresAt: at + DAY_MS },
    ending: {
      outcome,
      trust: 'gateway_observed',
      vendorRequestId: randomBytes(12).toString('hex'),
      endedAt: at,
    },
  };
}

function evidenceOf(receiptId: Id<'rcpt'>, at: number, confirms: boolean): Addition {
  return {
    entry: {
      format: 1,
      kind: 'evidence',
      entryId: entryIdOf(receiptId, 'evidence'),
      workspace: WORKSPACE,
      receiptId,
      source: 'readback',
      finding: confirms ? 'confirms' : 'contradicts',
      trust: 'gateway_observed',
      condition: "readback.body.status == 'done'",
      observedAt: new Date(at).toISOString(),
      bodyDigest: `sha256:${hash('sha256', receiptId)}`,
    },
  };
}

/** Writes `count` receipts over the last `DAYS`, through the writer that the receipts service uses. */
export async function fill(url: string, count: number, cases: string[]): Promise<void> {
  const database = Database.open(url);
  const writer = new LedgerWriter(database, { signers: [new Signer(KEYS.COUNTERFOIL_SIGNING_KEY)] });
  const strongbox = new Strongbox(KEYS.COUNTERFOIL_STORAGE_KEY);
  const start = Date.now() - DAYS * DAY_MS;
  try {
    // For this connection only. The gateway that is measured has its own.
    if (database.dialect === 'sqlite')
      await database.run((db) => sql`pragma cache_size = -500000`.execute(db));
    for (let from = 0; from < count; from += BATCH_SIZE) {
      const additions = [];
      for (let n = from; n < Math.min(from + BATCH_SIZE, count); n++) {
        const call = callOf(n, start + Math.floor((n / count) * DAYS * DAY_MS), cases);
        additions.push(additionOf(call, strongbox));
        if (n % 20 === 10) additions.push(evidenceOf(call.receiptId, call.receivedAt, n % 10_000 !== 10));
      }
      await writer.append(WORKSPACE, additions);
      if (from % 100_000 === 0) console.error(`${database.dialect}: ${from} receipts`);
    }
    await fillUsage(new UsageTable(database), start);
    // Autovacuum would, within a minute.
    if (database.dialect === 'postgres') await database.run((db) => sql`analyze`.execute(db));
  } finally {
    await database.close();
  }
}

/** Every day, each agent uses ten tools and both models. */
async function fillUsage(usage: UsageTable, start: number): Promise<void> {
  for (let at = start; at <= Date.now(); at += DAY_MS) {
    const used = {
      ...NO_USAGE,
      workspace: WORKSPACE,
      day: new Date(at).toISOString().slice(0, 10),
      calls: 20,
    };
    await usage.add(
      AGENTS.flatMap((agent) => [
        ...toolsOf(agent)
          .slice(0, 10)
          .map((name) => ({ ...used, agent, kind: 'tool', name })),
        ...MODELS.map((name) => ({
          ...used,
          agent,
          kind: 'model',
          name,
          inputTokens: 9000,
          microUsd: 40_000,
        })),
      ]),
    );
  }
}
