import assert from 'node:assert/strict';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type RedisConfig, RedisProcess } from './redis-process.js';
import { scratchFolder } from './scratch.js';

const { TEST_REDIS = '' } = process.env;
assert(['', 'cluster'].includes(TEST_REDIS), 'TEST_REDIS must be "cluster", or not set');
export const WANTS_CLUSTER = TEST_REDIS === 'cluster';

const SLOT_RANGES = [
  [0, 5460],
  [5461, 10_922],
  [10_923, 16_383],
];

// A busy machine must not pass for a failed node. A test that wants a failover asks for one.
const CLUSTER = { 'cluster-enabled': 'yes', 'cluster-node-timeout': 120_000 };

/** A Redis of one test's own, which it may kill, fill or wipe: one server, or a Cluster of three masters. */
export class LocalRedis {
  readonly url: string;
  /** Each with the master that it first followed. */
  private readonly replicas = new Map<RedisProcess, RedisProcess>();
  private readonly servers: RedisProcess[];

  private constructor(
    readonly folder: string,
    readonly masters: RedisProcess[],
    private readonly config: RedisConfig,
  ) {
    this.servers = [...masters];
    const scheme = config['tls-cert-file'] ? 'rediss' : 'redis';
    this.url = `${scheme}://${masters.map(({ address }) => address).join(',')}`;
  }

  static async start({
    cluster = WANTS_CLUSTER,
    config = {},
  }: { cluster?: boolean; config?: RedisConfig } = {}): Promise<LocalRedis> {
    const folder = await scratchFolder();
    const whole = cluster ? { ...CLUSTER, ...config } : config;
    const masters = await Promise.all(
      (cluster ? SLOT_RANGES : [[]]).map((_, at) => RedisProcess.start(join(folder, `master-${at}`), whole)),
    );
    const redis = new LocalRedis(folder, masters, whole);
    if (cluster) {
      for (const [at, master] of masters.entries()) {
        await master.command('CLUSTER', 'ADDSLOTSRANGE', ...(SLOT_RANGES[at] ?? []));
        await master.command('CLUSTER', 'SET-CONFIG-EPOCH', at + 1);
      }
      for (const master of masters) await redis.introduce(master);
    }
    await redis.whole();
    return redis;
  }

  private get isCluster(): boolean {
    return 'cluster-enabled' in this.config;
  }

  async masterOf(key: string): Promise<RedisProcess> {
    const [first = assert.fail()] = this.masters;
    if (!this.isCluster) return first;
    const slot = await this.slotOf(key);
    return this.masters[SLOT_RANGES.findIndex(([, last = 0]) => slot <= last)] ?? first;
  }

  /** Starts a replica of `master`, and waits until it is in step. */
  async addReplica(master: RedisProcess): Promise<RedisProcess> {
    const replica = await RedisProcess.start(join(this.folder, `replica-${this.replicas.size}`), this.config);
    this.replicas.set(replica, master);
    this.servers.push(replica);
    if (this.isCluster) {
      const id = await idOf(master);
      await this.introduce(replica);
      await replica.says('CLUSTER INFO', /cluster_slots_assigned:16384/);
      await replica.command('CLUSTER', 'REPLICATE', id);
      for (const each of this.masters)
        await each.says('CLUSTER NODES', new RegExp(`:${replica.port}@\\S+ slave`));
    } else {
      await replica.command('REPLICAOF', '127.0.0.1', master.port);
    }
    await master.says('INFO replication', new RegExp(`port=${replica.port},state=online`));
    await replica.says('INFO replication', /master_link_status:up/);
    return replica;
  }

  /** Has a replica take the place of its master, as Sentinel or the Cluster's vote would. */
  async promote(replica: RedisProcess): Promise<void> {
    this.masters[this.masters.indexOf(this.replicas.get(replica) ?? assert.fail('it is no replica'))] =
      replica;
    await replica.command(
      ...(this.isCluster ? ['CLUSTER', 'FAILOVER', 'TAKEOVER'] : ['REPLICAOF', 'NO', 'ONE']),
    );
    await replica.says('INFO replication', /role:master/);
  }

  /** Moves the slot of `key`, as resharding does. */
  async moveSlot(key: string, from: RedisProcess, to: RedisProcess): Promise<void> {
    const [slot, fromId, toId] = [await this.slotOf(key), await idOf(from), await idOf(to)];
    await to.command('CLUSTER', 'SETSLOT', slot, 'IMPORTING', fromId);
    await from.command('CLUSTER', 'SETSLOT', slot, 'MIGRATING', toId);
    for (;;) {
      const listed = await from.command('CLUSTER', 'GETKEYSINSLOT', slot, 1000);
      const keys = [...listed.matchAll(/^\$\d+\r\n(.*)\r$/gm)].map(([, name = '']) => name);
      if (keys.length === 0) break;
      await from.command('MIGRATE', '127.0.0.1', to.port, '', 0, 30_000, 'KEYS', ...keys);
    }
    for (const master of new Set([to, ...this.masters]))
      await master.command('CLUSTER', 'SETSLOT', slot, 'NODE', toId);
  }

  /** Starts it again on the same ports and data. */
  async restart(): Promise<void> {
    await this.kill();
    await Promise.all(this.servers.map((server) => server.restart()));
    await this.whole();
  }

  async kill(): Promise<void> {
    await Promise.all(this.servers.map((server) => server.kill()));
  }

  async stop(): Promise<void> {
    await this.kill();
    await rm(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }

  private async slotOf(key: string): Promise<number> {
    return Number(/^:(\d+)/m.exec((await this.masters[0]?.command('CLUSTER', 'KEYSLOT', key)) ?? '')?.[1]);
  }

  private async introduce(server: RedisProcess): Promise<void> {
    for (const { port, config } of this.masters.filter((master) => master !== server))
      await server.command('CLUSTER', 'MEET', '127.0.0.1', port, Number(config['cluster-port']));
  }

  private async whole(): Promise<void> {
    if (this.isCluster)
      for (const master of this.masters) await master.says('CLUSTER INFO', /cluster_state:ok/);
  }
}

async function idOf(server: RedisProcess): Promise<string> {
  return /[0-9a-f]{40}/.exec(await server.command('CLUSTER', 'MYID'))?.[0] ?? assert.fail('it has no id');
}
