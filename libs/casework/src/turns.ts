import assert from 'node:assert/strict';
import {
  type Actor,
  beginTurn,
  closeCase,
  type Closing,
  commandOf,
  type Defined,
  expireDue,
  logChange,
  type Turn,
} from '#libs/cases';
import { type CaseRecord, type Home, NotReady } from '#libs/contracts';
import { stringifyJson } from '#libs/json';
import { type CaseTable, type CaseWrite, CaseWriter, type Database } from '#libs/sql';
import type { RedisCaseRights } from '#libs/store';
import type { Definitions } from './definitions.js';
import { rightsOf } from './mirror.js';
import type { Seal } from './sealer.js';

export interface TurnDeps {
  database: Database;
  table: CaseTable;
  definitions: Definitions;
  rights: RedisCaseRights;
  /** Resolves once all that is committed has reached Redis. */
  catchUp: () => Promise<void>;
  now: () => number;
}

/** What a step needs if it may start a run. */
export interface Starter {
  seal: Seal;
  gatewayUrl: string;
}

/** The cases that one transaction changes. */
export class Sitting {
  private readonly held = new Map<string, { turn: Turn; before: string; context: string }>();
  private readonly opened: { turn: Turn; requestKey?: string }[] = [];

  constructor(
    private readonly writer: CaseWriter,
    private readonly now: () => number,
  ) {}

  /** Locks a case, and gives it as it stands under the lock. */
  async take({ record: { id }, definition }: Defined): Promise<Turn> {
    const known = this.held.get(id);
    if (known) return known.turn;
    const { record, context } = await this.writer.lock(id);
    const turn = beginTurn({ record, context, definition, now: this.now() });
    this.held.set(id, { turn, before: JSON.stringify(record), context });
    expireDue(turn);
    return turn;
  }

  add(turn: Turn, requestKey?: string): void {
    this.opened.push({ turn, requestKey });
  }

  family(record: CaseRecord): Promise<CaseRecord[]> {
    return this.writer.family(record);
  }

  /** Gives the turns that were written. */
  async write(starter?: Starter): Promise<Turn[]> {
    const written: Turn[] = [];
    for (const { turn, requestKey } of this.opened) {
      if (await this.writer.create({ ...writeOf(turn, starter), context: turn.context }, requestKey))
        written.push(turn);
    }
    for (const { turn, before, context } of this.held.values()) {
      if (JSON.stringify(turn.record) === before) continue;
      await this.writer.update({
        ...writeOf(turn, starter),
        ...(turn.context !== context && { context: turn.context }),
      });
      written.push(turn);
    }
    return written;
  }
}

function writeOf(turn: Turn, starter?: Starter): CaseWrite {
  const { record, changes, itemTexts } = turn;
  const runs = [...turn.touched].map((run) => {
    const started = turn.started.find((each) => each.run === run && each.token !== undefined);
    if (!started) return { run };
    assert(starter, 'a run began in a step that cannot seal its COMMAND');
    return { run, sealed: starter.seal(commandOf(record, started, starter.gatewayUrl)) };
  });
  const events = turn.events.map((event) => ({ sequence: event.sequence, body: stringifyJson(event) }));
  return { record, events, changes, runs, itemTexts };
}

/**
 * Runs `work` in one transaction. Rights are revoked before the commit and given after it, by way of the
 * outbox. So wherever a crash falls, Redis holds no right that SQL does not.
 */
export async function sit<T>(
  deps: TurnDeps,
  home: Home,
  work: (sitting: Sitting) => T | Promise<T>,
  starter?: Starter,
): Promise<{ result: T; written: Turn[] }> {
  const done = await CaseWriter.run(deps.database, home.workspace, async (writer) => {
    const sitting = new Sitting(writer, deps.now);
    const result = await work(sitting);
    const written = await sitting.write(starter);
    const ended = written.flatMap((turn) =>
      [...turn.touched].flatMap((run) => (run.ended && rightsOf(turn, home.partition, run)) ?? []),
    );
    await Promise.all(ended.map((rights) => deps.rights.revoke(rights)));
    return { result, written };
  });
  // The change is saved either way, and the relay tries again each second.
  if (done.written.some(({ changes }) => changes.length > 0)) await deps.catchUp().catch(() => undefined);
  return done;
}

/** One step of one case. */
export async function step<T>(
  deps: TurnDeps,
  home: Home,
  defined: Defined,
  work: (turn: Turn) => T,
  starter?: Starter,
): Promise<T> {
  return (await sit(deps, home, async (sitting) => work(await sitting.take(defined)), starter)).result;
}

const CLOSE_TRIES_MAX = 5;

/** Closes a case and every open case below it, all or none. `check` sees the case under its lock. */
export async function closeFamily(
  deps: TurnDeps,
  home: Home,
  defined: Defined,
  { actor, closing, check }: { actor: Actor; closing: Closing; check?: (turn: Turn) => void },
): Promise<CaseRecord> {
  const { id, ancestors } = defined.record;
  // A definition cannot be read inside the transaction. So a sub-case that is new by then means another try.
  const known = new Map([[id, defined]]);
  let kin = await deps.table.family(defined.record);
  for (let tries = 0; tries < CLOSE_TRIES_MAX; tries++) {
    for (const record of kin) known.set(record.id, await deps.definitions.of(record));
    const of = (caseId: string): Defined => known.get(caseId) ?? assert.fail('a case has lost its kin');
    const { result } = await sit(deps, home, async (sitting) => {
      // Spawning takes this lock too, so the family cannot grow from here on.
      await sitting.take(of(ancestors[0] ?? id));
      kin = await sitting.family(defined.record);
      const below = kin.filter((each) => each.state === 'open' && each.ancestors.includes(id));
      if (below.some((each) => !known.has(each.id))) return undefined;
      const turn = await sitting.take(defined);
      check?.(turn);
      const parentId = turn.record.state === 'open' ? ancestors.at(-1) : undefined;
      closeCase(turn, actor, closing);
      const { state } = closing;
      for (const each of below)
        closeCase(await sitting.take(of(each.id)), actor, { state, reason: `case ${id} was ${state}` });
      if (parentId)
        logChange(await sitting.take(of(parentId)), actor, 'sub_case_closed', { subCaseId: id, state });
      return turn.record;
    });
    if (result) return result;
  }
  throw new NotReady('this case keeps gaining sub-cases');
}
