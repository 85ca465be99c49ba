import { bindingOf, type Defined, workerRecordOf } from '#libs/cases';
import {
  CASE_JOB_RETRY,
  type CaseChange,
  type CaseJob,
  type CommandJob,
  type Home,
  type JobQueue,
  type Run,
  type WorkerRecord,
} from '#libs/contracts';
import type { CaseTable, OpenRun, UsageTable } from '#libs/sql';
import type { RedisCaseRights, Rights } from '#libs/store';
import type { Definitions } from './definitions.js';

const REFILL_PAGE_SIZE = 200;

export interface MirrorDeps {
  table: CaseTable;
  usage: UsageTable;
  definitions: Definitions;
  rights: RedisCaseRights;
  commands: JobQueue<CommandJob>;
  caseJobs: JobQueue<CaseJob>;
}

export function rightsOf(defined: Defined, partition: number, run: Run): Rights | undefined {
  const record = workerRecordOf(defined, partition, run);
  return record && run.holder && { record, hash: run.holder.hash, grants: run.grants };
}

/** Carries runs from SQL to Redis. It copies what SQL holds now, so neither order nor repetition matters. */
export class CaseMirror {
  constructor(private readonly deps: MirrorDeps) {}

  async carry(home: Home, change: CaseChange): Promise<void> {
    const { table, definitions, rights } = this.deps;
    if (change.action === 'binding_dispatched' || change.action === 'binding_renewed') {
      for (const open of await table.runs(home.workspace, { ids: [change.runId] })) await this.start(open);
    } else if (change.action === 'binding_ended') {
      // It was revoked before the commit, but Redis may have been lost and refilled between the two.
      const stored = await table.find(home.workspace, change.caseId);
      const run = stored?.record.runs.find(({ id }) => id === change.runId);
      const ended = stored && run && rightsOf(await definitions.of(stored.record), home.partition, run);
      if (ended) await rights.revoke(ended);
    }
  }

  async refill({ workspace }: Home): Promise<void> {
    let page: OpenRun[] = [];
    do {
      page = await this.deps.table.runs(workspace, { after: page.at(-1)?.id, limit: REFILL_PAGE_SIZE });
      await Promise.all(page.map((open) => this.start(open)));
    } while (page.length === REFILL_PAGE_SIZE);
  }

  /** For a token that Redis lacks. */
  async tokenByHash(hash: string): Promise<WorkerRecord | undefined> {
    const open = await this.deps.table.runByHash(hash);
    const run = open?.record.runs.find(({ id }) => id === open.id);
    return open && run && workerRecordOf(await this.deps.definitions.of(open.record), open.partition, run);
  }

  private async start({ id: runId, partition, record, sealed }: OpenRun): Promise<void> {
    const { table, definitions, usage, rights, commands, caseJobs } = this.deps;
    const run = record.runs.find(({ id }) => id === runId);
    if (!run) return;
    const defined = await definitions.of(record);
    const { worker } = bindingOf(defined.definition, run);
    const about = { v: 1, workspace: record.workspace, caseId: record.id, runId } as const;
    const options = { id: runId, retry: CASE_JOB_RETRY };
    if ('module' in worker) return caseJobs.add(partition, { ...about, kind: 'module' }, options);
    const given = rightsOf(defined, partition, run);
    if (given?.record.work.budgetMicroUsd !== undefined)
      given.spentMicroUsd = await usage.spentBy(record.workspace, given.record.work);
    if (!given || !(await rights.give(given))) return;
    // The run may have ended since it was read, and its tombstone gone with Redis's data.
    if ((await table.runs(record.workspace, { ids: [runId] })).length === 0) return rights.revoke(given);
    if (sealed !== null)
      await commands.add(
        partition,
        { ...about, url: worker.url, allowPrivate: worker.allowPrivate, sealed },
        options,
      );
  }
}
