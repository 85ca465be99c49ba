import { z } from 'zod';
import { isLive, planItemsOf, runViewOf, summaryOf } from '#libs/cases';
import { CASE_STATES, CaseId, type CaseRecord, checked, type Home, Name } from '#libs/contracts';
import { RawJson } from '#libs/json';
import { bodyOf, EventsQuery, ReasonBody } from './input.js';
import { closeFamily, type TurnDeps } from './turns.js';
import { findCase } from './visit.js';

export const CasesQuery = z.strictObject({
  state: z.enum(CASE_STATES).optional(),
  definition: Name.optional(),
  before: CaseId.optional(),
  limit: z.coerce.number().int().min(1).max(1000).default(50),
});

export async function eventsOf(
  { table }: TurnDeps,
  record: CaseRecord,
  query: unknown,
): Promise<{ events: RawJson[]; nextAfter?: number }> {
  const page = checked(EventsQuery, query);
  const rows = await table.events(record, page);
  return {
    events: rows.map(({ body }) => new RawJson(body)),
    nextAfter: rows.length === page.limit ? rows.at(-1)?.sequence : undefined,
  };
}

/** Cases as the admin API has them. Write each answer with `stringifyJson`. */
export class CaseDesk {
  constructor(private readonly deps: TurnDeps) {}

  async list({ workspace }: Home, query: unknown): Promise<object> {
    const { before: id, ...filter } = checked(CasesQuery, query);
    const before = id === undefined ? undefined : (await findCase(this.deps, workspace, id)).record;
    const records = await this.deps.table.list(workspace, { ...filter, before });
    const nextBefore = records.length === filter.limit ? records.at(-1)?.id : undefined;
    return { cases: records.map(summaryOf), nextBefore };
  }

  /** A `CaseDetail`. */
  async show({ workspace }: Home, id: string): Promise<object> {
    const found = await findCase(this.deps, workspace, id);
    const { record, definition } = found;
    const { events: timeline, nextAfter } = await eventsOf(this.deps, record, {});
    const live = record.runs.filter((run) => run.holder && isLive(run, this.deps.now()));
    return {
      ...summaryOf(record),
      planItems: planItemsOf(found),
      credentials: live.map((run) => runViewOf(definition, run)),
      subCases: (await this.deps.table.children(record)).map(summaryOf),
      timeline,
      nextAfter,
    };
  }

  async events({ workspace }: Home, id: string, query: unknown): Promise<object> {
    return eventsOf(this.deps, (await findCase(this.deps, workspace, id)).record, query);
  }

  async cancel(home: Home, id: string, by: string, body: string): Promise<object> {
    const { reason } = bodyOf(ReasonBody, body);
    const found = await findCase(this.deps, home.workspace, id);
    const order = { actor: { by, intent: 'admin' }, closing: { state: 'cancelled', reason } } as const;
    return summaryOf(await closeFamily(this.deps, home, found, order));
  }
}
