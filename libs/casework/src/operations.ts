import {
  type Actor,
  addWorkItem,
  claimWorkItem,
  type Closing,
  complete,
  completeWorkItem,
  planItemsOf,
  releaseWorkItem,
  renew,
  runViewOf,
  signal,
  startBinding,
  stateOfItem,
  summaryOf,
  type Turn,
  writeContext,
} from '#libs/cases';
import {
  type CaseAnswer,
  type CaseIntent,
  type CaseOperation,
  type CaseRecord,
  type CaseRequest,
  Refusal,
  type WorkItem,
} from '#libs/contracts';
import { RawJson, stringifyJson } from '#libs/json';
import { eventsOf } from './desk.js';
import { AnObject, bodyOf, CompleteBody, ReasonBody, ResultBody, SignalBody, WorkItemBody } from './input.js';
import { open, openSubCase } from './opening.js';
import { closeFamily } from './turns.js';
import { type CaseworkDeps, type Found, runOf, starterOf, Visit } from './visit.js';

interface Operation {
  /** Any one of them will do. None means that it concerns the calling worker's own binding. */
  intents: CaseIntent[];
  run: (visit: Visit) => Promise<CaseAnswer>;
}

function answer(value: unknown, status = 200): CaseAnswer {
  return { status, body: stringifyJson(value) };
}

const etagOf = ({ contextVersion }: CaseRecord): string => `"${contextVersion}"`;

function contextAnswer({ record, context }: Pick<Found, 'record' | 'context'>): CaseAnswer {
  return { status: 200, body: context, etag: etagOf(record) };
}

function patchContext(visit: Visit): Promise<CaseAnswer> {
  const { body, ifMatch = '*' } = visit.request;
  const patch = bodyOf(AnObject, body);
  return visit.change((turn) => {
    if (!ifMatch.split(',').some((tag) => ['*', etagOf(turn.record)].includes(tag.trim())))
      throw new Refusal('precondition_failed', 'The context has changed since you read it. Read it again.');
    writeContext(turn, visit.actor, patch);
    return contextAnswer(turn);
  });
}

async function itemViewsOf({ deps }: Visit, record: CaseRecord, items: WorkItem[]): Promise<object[]> {
  const texts = new Map((await deps.table.itemTexts(record)).map((row) => [row.id, row]));
  return items.map((item) => {
    const { data = 'null', result = null } = texts.get(item.id) ?? {};
    const state = stateOfItem(record, item, deps.now());
    return {
      id: item.id,
      title: item.title,
      state,
      claimedBy: state === 'open' ? undefined : item.claim?.by,
      data: new RawJson(data),
      result: result === null ? undefined : new RawJson(result),
    };
  });
}

async function changeItem(
  visit: Visit,
  work: (turn: Turn, actor: Actor, id: string) => WorkItem,
  status?: number,
): Promise<CaseAnswer> {
  const { actor, request } = visit;
  const { record, item } = await visit.change((turn) => ({
    record: turn.record,
    item: work(turn, actor, request.item ?? ''),
  }));
  return answer((await itemViewsOf(visit, record, [item]))[0], status);
}

function closing(state: Closing['state']): Operation {
  return {
    intents: ['admin'],
    async run({ deps, request, found, actor, check }) {
      const { reason } = bodyOf(ReasonBody, request.body);
      const order = { actor, closing: { state, reason }, check };
      return answer(summaryOf(await closeFamily(deps, request.caller, found, order)));
    },
  };
}

function reading(intents: CaseIntent[], view: (found: Found, visit: Visit) => unknown): Operation {
  return { intents, run: async (visit) => answer(await view(await visit.read(), visit)) };
}

const OPERATIONS: Record<Exclude<CaseOperation, 'open'>, Operation> = {
  show: reading(['read-context'], ({ record }) => summaryOf(record)),
  readContext: { intents: ['read-context'], run: async (visit) => contextAnswer(await visit.read()) },
  writeContext: { intents: ['write-context'], run: patchContext },
  readEvents: reading(['read-event-log'], ({ record }, { deps, request }) =>
    eventsOf(deps, record, request.query),
  ),
  readPlanItems: reading(['read-plan-items'], (found) => ({ planItems: planItemsOf(found) })),
  readSubCases: reading(['read-plan-items'], async ({ record }, { deps }) => ({
    subCases: (await deps.table.children(record)).map(summaryOf),
  })),
  signal: {
    intents: ['signal-case'],
    async run(visit) {
      const { deps, request, actor } = visit;
      const { name, data } = bodyOf(SignalBody, request.body);
      const runs = await visit.change(
        (turn) => signal(turn, actor, name, data),
        await starterOf(deps, request),
      );
      return answer({ started: runs.map(({ binding }) => binding) });
    },
  },
  spawn: {
    intents: ['spawn-sub-case'],
    run: async (visit) => answer(summaryOf(await openSubCase(visit)), 201),
  },
  readWorkItems: reading(['claim-work-item', 'read-plan-items'], async ({ record }, visit) => ({
    workItems: await itemViewsOf(visit, record, record.workItems),
  })),
  addWorkItem: {
    intents: ['write-context'],
    run(visit) {
      const { title, data } = bodyOf(WorkItemBody, visit.request.body);
      return changeItem(visit, (turn, actor) => addWorkItem(turn, actor, title, data), 201);
    },
  },
  claimWorkItem: { intents: ['claim-work-item'], run: (visit) => changeItem(visit, claimWorkItem) },
  releaseWorkItem: { intents: ['claim-work-item'], run: (visit) => changeItem(visit, releaseWorkItem) },
  completeWorkItem: {
    intents: ['claim-work-item'],
    run(visit) {
      const { result } = bodyOf(ResultBody, visit.request.body);
      return changeItem(visit, (turn, actor, id) => completeWorkItem(turn, actor, id, result));
    },
  },
  startBinding: {
    intents: ['admin'],
    async run(visit) {
      const { deps, request, actor, found } = visit;
      const starter = await starterOf(deps, request);
      const run = await visit.change((turn) => startBinding(turn, actor, request.item ?? ''), starter);
      return answer(runViewOf(found.definition, run), 201);
    },
  },
  close: closing('closed'),
  cancel: closing('cancelled'),
  complete: {
    intents: [],
    run(visit) {
      const said = bodyOf(CompleteBody, visit.request.body);
      return visit.change((turn) => {
        const run = runOf(turn.record, visit.request.caller, turn.now);
        complete(turn, visit.actor, run, said);
        return answer(runViewOf(turn.definition, run));
      });
    },
  },
  renew: {
    intents: [],
    async run(visit) {
      const renewed = await visit.change((turn) => {
        const run = runOf(turn.record, visit.request.caller, turn.now);
        renew(turn, visit.actor, run);
        return answer(runViewOf(turn.definition, run));
      });
      // The worker will rely on the new time, so it hears of it only once Redis has it.
      await visit.deps.catchUp();
      return renewed;
    },
  },
};

/** Answers one request on a case route, or throws its refusal. */
export async function serveCase(deps: CaseworkDeps, request: CaseRequest): Promise<CaseAnswer> {
  if (request.operation === 'open') return answer(summaryOf(await open(deps, request)), 201);
  const { intents, run } = OPERATIONS[request.operation];
  return run(await Visit.admit(deps, request, intents));
}
