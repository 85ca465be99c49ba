import {
  type Actor,
  allows,
  type Defined,
  grantsOfGroups,
  isNewRead,
  liveRun,
  logRead,
  markDelivered,
  type Turn,
} from '#libs/cases';
import {
  type CaseGrant,
  CaseId,
  type CaseIntent,
  type CaseRecord,
  type CaseRequest,
  GRANT_OF_INTENT,
  isWorkerRecord,
  type KeyRecord,
  Refusal,
  type Run,
} from '#libs/contracts';
import { groupsOf } from './definitions.js';
import type { Seal } from './sealer.js';
import { type Starter, step, type TurnDeps } from './turns.js';

export interface CaseworkDeps extends TurnDeps {
  sealerOf: (workspace: string) => Promise<Seal>;
  /** About how many cases a workspace has open. */
  countOpen: (workspace: string) => Promise<number>;
}

export type Found = Defined & { context: string };

export async function findCase(deps: TurnDeps, workspace: string, id?: string): Promise<Found> {
  const { data: caseId } = CaseId.safeParse(id);
  const stored = caseId && (await deps.table.find(workspace, caseId));
  if (!stored) throw new Refusal('not_found', 'There is no such case.');
  return { ...(await deps.definitions.of(stored.record)), context: stored.context };
}

/** Edge checks this, and so does control, before either reads anything of the case. */
function mustBeOwnCase({ caller, caseId }: CaseRequest): void {
  if (caller.work && caller.work.caseId !== caseId)
    throw new Refusal('forbidden', 'This worker token is for another case.');
}

export function runOf(record: CaseRecord, caller: KeyRecord, now: number): Run {
  if (!caller.work) throw new Refusal('forbidden', "This route is for a worker, with its binding's token.");
  const run = liveRun(record, caller.id, now);
  if (!run) throw new Refusal('unauthorized', "This worker token's binding has ended.", { runId: caller.id });
  return run;
}

export function actorOf({ agent, id, work }: KeyRecord, intent?: CaseIntent): Actor {
  return { by: `agent:${agent}`, intent, ...(work && { runId: id }) };
}

export async function starterOf(deps: CaseworkDeps, { caller, gatewayUrl }: CaseRequest): Promise<Starter> {
  return { seal: await deps.sealerOf(caller.workspace), gatewayUrl };
}

/** A caller who has been let in to one case. */
export class Visit {
  private constructor(
    readonly deps: CaseworkDeps,
    readonly request: CaseRequest,
    readonly found: Found,
    readonly actor: Actor,
  ) {}

  /** Passes under the first of `intents` that the caller's grants allow. With none, no grant is needed. */
  static async admit(deps: CaseworkDeps, request: CaseRequest, intents: CaseIntent[]): Promise<Visit> {
    const { caller } = request;
    mustBeOwnCase(request);
    const found = await findCase(deps, caller.workspace, request.caseId);
    const [wanted] = intents;
    if (caller.work ?? !wanted) runOf(found.record, caller, deps.now());
    if (!wanted) return new Visit(deps, request, found, actorOf(caller));

    const held: CaseGrant[] = isWorkerRecord(caller)
      ? await deps.rights.held(caller, deps.now())
      : grantsOfGroups(found.definition, groupsOf(await deps.definitions.current(caller.workspace), caller));
    const intent = intents.find((each) => allows(held, each));
    if (intent) return new Visit(deps, request, found, actorOf(caller, intent));
    const [needed, has] = [GRANT_OF_INTENT[wanted].toUpperCase(), held.join(' and ').toUpperCase() || 'none'];
    throw new Refusal('forbidden', `${wanted} needs the grant ${needed} on this case, and you have ${has}.`);
  }

  /** Under the case's lock: a worker's binding may have ended since it was let in. */
  readonly check = (turn: Turn): void => {
    const { caller } = this.request;
    if (caller.work) markDelivered(turn, runOf(turn.record, caller, turn.now));
  };

  change<T>(work: (turn: Turn) => T, starter?: Starter): Promise<T> {
    const checkedWork = (turn: Turn): T => {
      this.check(turn);
      return work(turn);
    };
    return step(this.deps, this.request.caller, this.found, checkedWork, starter);
  }

  /** Records the read before anything is shown. */
  async read(): Promise<Found> {
    if (!isNewRead(this.found.record, this.actor)) return this.found;
    return this.change((turn) => {
      logRead(turn, this.actor);
      return turn;
    });
  }
}
