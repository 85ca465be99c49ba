import { Batcher } from '#libs/async';
import {
  type Approvals,
  type CaseChange,
  type Change,
  type GrantOwner,
  type Home,
  isCaseChange,
  type KeyCache,
  type Logger,
  NotReady,
  type OutcomeOf,
  type Ring,
} from '#libs/contracts';
import { type Filling, type Mirror, type RedisBudgets, type RedisGrants, Unreplicated } from '#libs/store';
import { restoreHoldings } from './restore.js';
import { keyRecordOf, type Tables } from './tables.js';

const OUTBOX_PAGE_SIZE = 100;

export interface RelayDeps {
  tables: Tables;
  mirror: Mirror;
  keyCache: KeyCache;
  budgets: RedisBudgets;
  approvals: Approvals;
  grants: RedisGrants;
  cases: { carry(home: Home, change: CaseChange): Promise<void>; refill(home: Home): Promise<void> };
  ringOf: (partition: number) => Ring;
  partitions: number[];
  log?: Logger;
}

/** Keeps Redis in step with SQL: it refills an empty partition, and passes on the outbox. */
export class Relay {
  private readonly runs = new Batcher<Promise<void>[]>(([fills = []]) => this.run(fills), Infinity);
  private readonly filling = new Set<number>();
  /** Items of the outbox that were carried, and wait for Redis's replicas. To report them at each run would repeat their notices. */
  private readonly waiting = new Set<number>();

  constructor(private readonly deps: RelayDeps) {}

  /**
   * Resolves once everything committed before this call is in Redis. The call that finds a partition empty
   * waits for it to be filled. Later ones do not, so that a long restore keeps no revocation waiting.
   */
  async catchUp(): Promise<void> {
    const fills: Promise<void>[] = [];
    await this.runs.add(fills).finally(() => Promise.all(fills));
  }

  /** Adds to `fills` those that it begins. */
  private async run(fills: Promise<void>[]): Promise<void> {
    const { tables, mirror, partitions } = this.deps;
    const installation = await tables.installation();
    const owners = await Promise.all(partitions.map((partition) => mirror.filledBy(partition)));
    if (owners.some((owner) => owner !== undefined && owner !== installation))
      throw new NotReady(
        'this Redis prefix belongs to another database; set COUNTERFOIL_REDIS_PREFIX or DATABASE_URL',
      );
    // Redis first, so that a change made meanwhile cannot be taken for one that SQL has lost.
    const carried = await Promise.all(partitions.map((partition) => mirror.lastCarried(partition)));
    if (Math.max(...carried) > (await tables.outbox.lastSequence())) {
      throw new NotReady(
        'Redis holds changes that the database lacks, as after a restore from backup; give every service an empty Redis, or a new COUNTERFOIL_REDIS_PREFIX',
      );
    }
    for (const [at, partition] of partitions.entries()) {
      if (owners[at] !== undefined || this.filling.has(partition)) continue;
      const fill = this.fill(partition, installation);
      // It may fail before `catchUp` comes to wait for it.
      fill.catch(() => undefined);
      fills.push(fill);
    }
    await this.passOnOutbox();
  }

  private async fill(partition: number, installation: string): Promise<void> {
    const { mirror, log } = this.deps;
    const began = performance.now();
    this.filling.add(partition);
    try {
      if (await mirror.fill(partition, installation, (filling) => this.refill(partition, filling)))
        log?.info(
          { partition, ms: Math.round(performance.now() - began) },
          'filled an empty partition from SQL',
        );
    } finally {
      this.filling.delete(partition);
    }
  }

  private async passOnOutbox(): Promise<void> {
    const { tables, mirror, ringOf } = this.deps;
    let unreplicated: Unreplicated | undefined;
    for (let items, after; (items = await tables.outbox.oldest(OUTBOX_PAGE_SIZE, after)).length > 0;) {
      const fresh = items.filter(({ sequence }) => !this.waiting.has(sequence));
      // Cases come in numbers and in no order that matters, so they go together.
      await Promise.all(
        fresh.flatMap(({ partition, message }) =>
          message.kind === 'change' && isCaseChange(message.change)
            ? this.deps.cases.carry({ workspace: message.workspace, partition }, message.change)
            : [],
        ),
      );
      for (const { sequence, partition, message } of items) {
        const home = { workspace: message.workspace, partition };
        if (message.kind === 'change') await this.mirrorChange(home, message.change);
        if (!this.waiting.has(sequence)) await ringOf(partition).report(message);
        // Only once it is on its way to the ledger, so that no call runs on a decision that is not.
        if (message.kind === 'approval') await this.mirrorDecision(home, message);
      }
      await Promise.all(items.map(({ partition, sequence }) => mirror.noteCarried(partition, sequence)));
      // Or a failover could undo a revocation for good.
      unreplicated ??= await mirror.awaitReplicas().then(
        () => undefined,
        (error: unknown) => {
          if (error instanceof Unreplicated) return error;
          throw error;
        },
      );
      if (unreplicated) {
        for (const { sequence } of fresh) this.waiting.add(sequence);
        // What has to stay must not hold up later changes: the other masters go on with their calls.
        after = items.at(-1)?.sequence;
      } else if (fresh.length === items.length) await tables.outbox.remove(items);
      // A failover may have lost them meanwhile, so they go once more.
      else this.waiting.clear();
    }
    if (unreplicated) throw unreplicated;
    this.waiting.clear();
  }

  private async refill(partition: number, filling: Filling): Promise<void> {
    const { tables, keyCache } = this.deps;
    for (const home of await tables.workspaces.all()) {
      if (home.partition !== partition) continue;
      await Promise.all(
        (await tables.keys.all(home.workspace)).map((key) => keyCache.put(key.hash, keyRecordOf(key))),
      );
      await this.mirrorSecrets(home);
      await this.mirrorGrants(home);
      await this.mirrorDisconnections(home);
      await this.mirrorSnapshot(home, home.snapshotVersion);
      await this.deps.cases.refill(home);
      await restoreHoldings(this.deps, filling, home);
    }
  }

  // Copies what SQL holds now, so that neither order nor repetition matters.
  private async mirrorChange(home: Home, change: Change): Promise<void> {
    if (isCaseChange(change)) return;
    switch (change.action) {
      case 'workspace_applied':
        return this.mirrorSnapshot(home, change.snapshotVersion);
      case 'key_created':
      case 'key_revoked': {
        const key = await this.deps.tables.keys.find(home.workspace, change.keyId);
        return key && this.deps.keyCache.put(key.hash, keyRecordOf(key));
      }
      case 'secret_set':
      case 'secret_deleted':
      case 'vault_rewrapped':
        return this.mirrorSecrets(home);
      case 'grant_created':
      case 'grant_deleted':
        return this.mirrorGrants(home, change);
      case 'disconnected':
      case 'reconnected':
        return this.mirrorDisconnections(home);
      case 'account_deleted':
      case 'grant_lost':
      case 'token_created':
      case 'token_revoked':
        return;
    }
  }

  private async mirrorDecision(home: Home, { agent, decided, state }: OutcomeOf<'approval'>): Promise<void> {
    if (state === 'pending') return;
    await this.deps.approvals.decide(home, { id: decided.approvalId, agent }, state, decided.reason ?? '');
  }

  private async mirrorSnapshot(home: Home, version: number): Promise<void> {
    await this.deps.mirror.putSnapshot(
      home,
      version,
      await this.deps.tables.workspaces.snapshotBody(home.workspace, version),
    );
  }

  private async mirrorGrants(home: Home, owner?: GrantOwner): Promise<void> {
    const { tables, grants } = this.deps;
    const rows = await tables.grants.all(home.workspace, owner);
    await Promise.all(rows.map((row) => grants.mirror(home, row.owner, row)));
  }

  private async mirrorDisconnections(home: Home): Promise<void> {
    const rows = await this.deps.tables.disconnections.all(home.workspace);
    await Promise.all(rows.map((row) => this.deps.mirror.putDisconnection(home, row)));
  }

  private async mirrorSecrets(home: Home): Promise<void> {
    const secrets = await this.deps.tables.secrets.all(home.workspace);
    await Promise.all(
      secrets.map(({ name, version, sealed }) => this.deps.mirror.putSecret(home, name, version, sealed)),
    );
  }
}

/** Waits for a committed change to reach Redis, and says that it is saved if it cannot. */
export async function takeEffect(reaching: Promise<void>): Promise<void> {
  try {
    await reaching;
  } catch (error) {
    throw error instanceof NotReady
      ? new NotReady(`the change is saved but not yet in effect, because ${error.reason}`, error)
      : error;
  }
}
