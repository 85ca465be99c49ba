import { type ApprovalDetail, type ApprovalView, type Id, isId, type Person, Refusal } from '#libs/contracts';
import type { ApprovalFilter, WorkspaceRow } from '#libs/sql';
import { approvalSpan, type Span, spanning, type Tracer } from '#libs/tracing';
import { judge, type Word } from './judge.js';
import { ownersOf } from './owners.js';
import type { People } from './people.js';
import { type Relay, takeEffect } from './relay.js';
import type { Tables } from './tables.js';

interface DeskDeps {
  tables: Tables;
  relay: Relay;
  people: People;
  tracer?: Tracer;
  /** A call's arguments, which only receipts can decrypt. */
  argumentsOf: (row: WorkspaceRow, receiptId: Id<'rcpt'>) => Promise<string | undefined>;
}

/** Where requests for approval are read and decided. A `viewer` sees only those of their groups. */
export class Desk {
  constructor(private readonly deps: DeskDeps) {}

  list(row: WorkspaceRow, filter: ApprovalFilter, viewer?: Person): Promise<ApprovalView[]> {
    return this.deps.tables.approvals.all(row.workspace, { ...filter, groups: viewer?.groups });
  }

  async show(row: WorkspaceRow, id: string, viewer?: Person): Promise<ApprovalDetail> {
    const { tables, people, argumentsOf } = this.deps;
    const record = isId('apr', id) ? await tables.approvals.find(row.workspace, id) : undefined;
    if (!record || viewer?.groups.every((group) => !record.view.approvers.includes(group))) throw notFound();
    const { request, snapshotVersion, view } = record;
    const { policies } = await people.rosterOf({ ...row, snapshotVersion });
    return {
      ...view,
      signedIn: (await tables.ledger.receipt(row.workspace, request.heldReceiptId))?.signedIn,
      arguments: await argumentsOf(row, request.heldReceiptId),
      rules: request.rules.map(({ policy, group }) => ({
        policy,
        group,
        text: policies.find((each) => each.id === policy)?.text,
      })),
    };
  }

  /** Resolves once policy can see the decision, so the agent's very next call gets the benefit. */
  async decide(row: WorkspaceRow, id: string, word: Word): Promise<ApprovalView> {
    const { tables, people, relay, tracer } = this.deps;
    const startedAt = performance.now();
    if (!isId('apr', id)) throw notFound();
    const roster = await people.rosterOf(row);
    let span: Span | undefined;
    const decided = await tables.approvals.decide(row.workspace, id, ({ request, view }) => {
      const judgement = judge(view, ownersOf(request, roster), word, new Date());
      span = tracer?.start(approvalSpan(row.workspace, request, word.decision, startedAt));
      return judgement;
    });
    if (!decided) throw notFound();
    await spanning(span, takeEffect(relay.catchUp()));
    return decided;
  }
}

function notFound(): Refusal {
  return new Refusal('not_found', 'There is no request for approval with that id.');
}
