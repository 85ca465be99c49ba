import { Batcher } from '#libs/async';
import {
  type Approvals,
  type CaseChange,
  type Change,
  type GrantOwner,
  type Home,
  isCaseChange,
  type KeyCache,
  NotReady,
  type OutcomeOf,
  type Ring,
} from '#libs/contracts';
import type { Mirror, RedisBudgets, RedisGrants } from '#libs/store';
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
}

/** Keeps Redis in step with SQL: it refills an empty partition, and passes on the outbox. */
export class Relay {
  private readonly runs = new Batcher<void>(() => this.run(), Infinity);

  constructor(private readonly deps: RelayDeps) {}

  /** Resolves once everything committed before this call is in Redis. */
  catchUp(): Promise<void> {
    return this.runs.add();
  }

  private async run(): Promise<void> {
    const { tables, mirror, partitions, ringOf } = this.deps;
    const installation = await tables.installation();
    for (const partition of partitions) {
      const filledBy = await mirror.filledBy(partition);
      if (filledBy === undefined) await mirror.fill(partition, installation, () => this.refill(partition));
      else if (filledBy !== installation) {
        throw new NotReady(
          'this Redis prefix belongs to another database; set COUNTERFOIL_REDIS_PREFIX or DATABASE_URL',
        );
      }
    }
    for (let items; (items = await tables.outbox.oldest(OUTBOX_PAGE_SIZE)).length > 0;) {
      // Cases come in numbers and in no order that matters, so they go together.
      await Promise.all(
        items.flatMap(({ partition, message }) =>
          message.kind === 'change' && isCaseChange(message.change)
            ? this.deps.cases.carry({ workspace: message.workspace, partition }, message.change)
            : [],
        ),
      );
      for (const { partition, message } of items) {
        const home = { workspace: message.workspace, partition };
        if (message.kind === 'change') await this.mirrorChange(home, message.change);
        await ringOf(partition).report(message);
        // Only once it is on its way to the ledger, so that no call runs on a decision that is not.
        if (message.kind === 'approval') await this.mirrorDecision(home, message);
      }
      // Or a failover could undo a revocation for good.
      await mirror.awaitReplicas(items.map(({ partition }) => partition));
      await tables.outbox.remove(items);
    }
  }

  private async refill(partition: number): Promise<void> {
    const { tables, keyCache, budgets } = this.deps;
    for (const home of await tables.workspaces.all()) {
      if (home.partition !== partition) continue;
      await Promise.all(
        (await tables.keys.all(home.workspace)).map((key) => keyCache.put(key.hash, keyRecordOf(key))),
      );
      await Promise.all(
        (await tables.spend.latest(home.workspace)).map((total) => budgets.restore(home, total)),
      );
      // Redis alone knew for certain which approvals were spent, so none is brought back.
      await tables.approvals.expireOpen(home.workspace);
      await this.mirrorSecrets(home);
      await this.mirrorGrants(home);
      await this.mirrorDisconnections(home);
      await this.mirrorSnapshot(home, home.snapshotVersion);
      await this.deps.cases.refill(home);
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
