import type { Selectable } from 'kysely';
import {
  type ApprovalDecision,
  ApprovalRequest,
  type ApprovalState,
  type ApprovalView,
  approversOf,
  type Id,
  type OutcomeOf,
  sponsorOf,
} from '#libs/contracts';
import type { Database } from './database.js';
import type { Write } from './ledger-writer.js';
import { post } from './outbox.js';
import type { Tables } from './tables.js';

export interface ApprovalRecord {
  request: ApprovalRequest;
  /** The snapshot whose policies held the call. */
  snapshotVersion: number;
  view: ApprovalView;
}

export interface ApprovalFilter {
  state?: ApprovalState;
  agent?: string;
  /** Only requests that need one of these groups. */
  groups?: string[];
  before?: Id<'apr'>;
  limit: number;
}

/** A decision, and the state that it leaves the request in. */
export interface Judgement {
  decided: ApprovalDecision;
  state: 'pending' | 'approved' | 'rejected';
}

const OPEN = ['pending', 'approved'] as const;

/** What a call's intent or outcome does to the table: it makes a request, spends some, or neither. */
export function approvalWriteOf(message: OutcomeOf<'intent' | 'outcome'>): Write | undefined {
  const { workspace, decision } = message;
  if (!decision?.approvals?.length) return undefined;
  if (message.kind === 'outcome' && message.ending.outcome === 'held') {
    const request = message.approvalRequest;
    return request && requesting(message, request, decision.snapshotVersion);
  }
  const ids = decision.approvals.map(({ id }) => id);
  return (db) =>
    db
      .updateTable('approvals')
      .set({ state: 'spent', spent_by: message.receiptId })
      .where('workspace', '=', workspace)
      .where('id', 'in', ids)
      .where('state', '=', 'approved')
      .execute();
}

function requesting(held: OutcomeOf<'outcome'>, request: ApprovalRequest, snapshotVersion: number): Write {
  const { workspace, receivedAt, approvalFingerprint: fingerprint } = held;
  const { id, agent, expiresAt } = request;
  return async (db) => {
    await db
      .insertInto('approvals')
      .values({
        workspace,
        id,
        agent,
        state: 'pending',
        request: JSON.stringify(request),
        decisions: '[]',
        snapshot_version: snapshotVersion,
        requested_at: receivedAt,
        expires_at: expiresAt,
      })
      .execute();
    await db
      .insertInto('approvers')
      .values(approversOf(request).map((name) => ({ workspace, approval_id: id, name })))
      .execute();
    if (fingerprint)
      await db
        .insertInto('holds')
        .values({ workspace, approval_id: id, fingerprint, expires_at: expiresAt })
        .execute();
  };
}

export class ApprovalTable {
  constructor(private readonly database: Database) {}

  async find(workspace: string, id: Id<'apr'>): Promise<ApprovalRecord | undefined> {
    const row = await this.database.run((db) =>
      db
        .selectFrom('approvals')
        .selectAll()
        .where('workspace', '=', workspace)
        .where('id', '=', id)
        .executeTakeFirst(),
    );
    return row && recordOf(row, Date.now());
  }

  /** Newest first. */
  async all(workspace: string, filter: ApprovalFilter): Promise<ApprovalView[]> {
    const { state, agent, groups, before, limit } = filter;
    if (groups?.length === 0) return [];
    const now = Date.now();
    const rows = await this.database.run((db) => {
      let query = db.selectFrom('approvals').selectAll().where('workspace', '=', workspace);
      if (state === 'expired') query = query.where('state', 'in', OPEN).where('expires_at', '<=', now);
      else if (state) query = query.where('state', '=', state);
      if (OPEN.some((open) => open === state)) query = query.where('expires_at', '>', now);
      if (agent) query = query.where('agent', '=', agent);
      if (before) query = query.where('id', '<', before);
      if (groups) {
        const needing = db
          .selectFrom('approvers')
          .select('approval_id')
          .where('workspace', '=', workspace)
          .where('name', 'in', groups);
        query = query.where('id', 'in', needing);
      }
      return query.orderBy('id', 'desc').limit(limit).execute();
    });
    return rows.map((row) => recordOf(row, now).view);
  }

  /** Runs `judge` under the row's lock, so that racing decisions each see the one before. It may throw. */
  decide(
    workspace: string,
    id: Id<'apr'>,
    judge: (record: ApprovalRecord) => Judgement,
  ): Promise<ApprovalView | undefined> {
    return this.database.transaction(async (db) => {
      const updating = db.updateTable('approvals').where('workspace', '=', workspace).where('id', '=', id);
      const row = await updating.set({ id }).returningAll().executeTakeFirst();
      if (!row) return undefined;
      const now = Date.now();
      const record = recordOf(row, now);
      const { decided, state } = judge(record);
      const earlier = record.view.decisions;
      const changes = { state, decisions: JSON.stringify([...earlier, decided]) };
      await updating.set(changes).execute();
      await post(db, {
        v: 1,
        kind: 'approval',
        traceparent: record.request.traceparent,
        workspace,
        receiptId: record.request.heldReceiptId,
        agent: sponsorOf(record.request),
        ordinal: earlier.length,
        decided,
        state,
      });
      return recordOf({ ...row, ...changes }, now).view;
    });
  }

  /**
   * Ends the requests that cannot go back to an empty Redis: an approved one, since Redis alone knew for certain
   * whether it was spent, and a pending one from a release that kept no fingerprint.
   */
  async expireUnrestorable(workspace: string): Promise<void> {
    const now = Date.now();
    await this.database.run((db) =>
      db
        .updateTable('approvals')
        .set({ expires_at: now })
        .where('workspace', '=', workspace)
        .where('state', 'in', OPEN)
        .where('expires_at', '>', now)
        .where((row) =>
          row('state', '=', 'approved').or(
            row.not(
              row.exists(
                row
                  .selectFrom('holds')
                  .select('fingerprint')
                  .where('workspace', '=', workspace)
                  .whereRef('approval_id', '=', 'approvals.id'),
              ),
            ),
          ),
        )
        .execute(),
    );
  }
}

function recordOf(row: Selectable<Tables['approvals']>, now: number): ApprovalRecord {
  const request = ApprovalRequest.parse(JSON.parse(row.request));
  const decisions = JSON.parse(row.decisions) as ApprovalDecision[];
  const state = now >= row.expires_at && OPEN.some((open) => open === row.state) ? 'expired' : row.state;
  const { work } = request;
  const approvers = approversOf(request);
  const given = decisions.flatMap(({ groups }) => groups);
  return {
    request,
    snapshotVersion: row.snapshot_version,
    view: {
      id: row.id,
      state,
      agent: row.agent,
      case: work && {
        id: work.caseId,
        definition: work.definition,
        binding: work.binding,
        scope: work.scope,
        openedBy: sponsorOf(request),
      },
      tool: request.tool,
      heldReceiptId: request.heldReceiptId,
      approvers,
      waitingFor: state === 'pending' ? approvers.filter((group) => !given.includes(group)) : [],
      decisions,
      requestedAt: new Date(row.requested_at).toISOString(),
      expiresAt: new Date(row.expires_at).toISOString(),
      spentBy: row.spent_by ?? undefined,
    },
  };
}
