import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { repeat } from '#libs/async';
import { type ServiceName, SERVICES } from '#libs/runtime';
import { Fleet, LocalPostgres, LocalRedis, type Replica, TcpProxy } from '#libs/testkit';
import type { Place } from './history.js';
import { Leaks } from './leaks.js';
import type { Store } from './plan.js';
import { type AgentName, AGENTS } from './workspace.js';

const PROBE_EVERY_MS = 250;
const BALANCED = ['edge', 'dispatch', 'control'] as const;

type Proxied = Store | (typeof BALANCED)[number];
type Environment = Record<string, string | undefined>;

const portOf = (url: string): number => Number(new URL(url).port);

/** Two replicas of each service on a Redis and a PostgreSQL of their own. Every connection between them passes a proxy. */
export class Stage {
  readonly leaks = new Leaks();
  readonly mishaps: string[] = [];
  redis!: LocalRedis;
  postgres!: LocalPostgres;
  fleet!: Fleet;
  /** Replicas that have started, and whether each answered its last probe as ready. */
  private readonly members = new Map<Replica, boolean>();
  private readonly proxies: { target: Proxied; proxy: TcpProxy }[] = [];
  private readonly cleanUps: (() => unknown)[] = [];
  private stopping?: Promise<void>;

  async start(cluster: boolean, env: Environment): Promise<void> {
    const { leaks } = this;
    this.redis = this.own(await LocalRedis.start({ cluster }));
    this.postgres = this.own((await LocalPostgres.start()) ?? assert.fail('PostgreSQL is not installed'));
    const redisHosts = [];
    for (const master of this.redis.masters) {
      const port = await this.proxy('redis', () => [master.port], 'redis');
      redisHosts.push(`127.0.0.1:${port}`);
      if (!cluster) continue;
      // Or the Cluster would lead its clients round the proxies.
      await master.command(
        'CONFIG',
        'SET',
        'cluster-announce-port',
        (master.config['cluster-announce-port'] = port),
      );
      for (const each of this.redis.masters) await each.says('CLUSTER NODES', new RegExp(`:${port}@`));
    }
    const sqlPort = await this.proxy('postgres', () => [portOf(this.postgres.url)], 'sql');
    const balanced = async (service: (typeof BALANCED)[number]): Promise<string> =>
      `http://127.0.0.1:${await this.proxy(service, () => this.readyPorts(service))}`;
    const [url, adminUrl] = [await balanced('edge'), await balanced('control')];

    const fleet = await Fleet.empty({
      REDIS_URL: `redis://${redisHosts.join(',')}`,
      DATABASE_URL: `postgres://postgres@127.0.0.1:${sqlPort}/postgres`,
      COUNTERFOIL_CONTROL_URL: adminUrl,
      COUNTERFOIL_DISPATCH_URL: await balanced('dispatch'),
      ...env,
    });
    this.fleet = this.own(Object.assign(fleet, { url, adminUrl }));
    for (const [name, value = ''] of Object.entries(fleet.env)) {
      // An identity's first 16 characters are the same for all.
      if (/_(TOKEN|SECRET|KEY|IDENTITY)$/.test(name))
        leaks.watch(name, value.replace('AGE-SECRET-KEY-1', ''));
    }
    this.own(
      repeat(
        PROBE_EVERY_MS,
        () => this.probe(),
        () => undefined,
      ),
    );
    // In two waves, so that the wait for each replica has room on a small machine.
    for (let wave = 0; wave < 2; wave++) await Promise.all(SERVICES.map((service) => this.add(service)));
  }

  /** Applies the workspace, seals its secrets, and gives a key for each agent. */
  async furnish(files: Record<string, string>): Promise<Record<AgentName, string>> {
    const { fleet, leaks } = this;
    const applied = await fleet.admin('PUT', '', { files });
    assert.equal(applied.status, 200, applied.text);
    for (const name of ['SHOP_TOKEN', 'BANK_TOKEN', 'OPENAI_KEY']) {
      const value = randomBytes(16).toString('hex');
      leaks.watch(name, value);
      assert.equal((await fleet.admin('PUT', `/secrets/${name}`, { value })).status, 204);
    }
    const keys = {} as Record<AgentName, string>;
    for (const agent of AGENTS) {
      keys[agent] = (await fleet.createKey(agent)).key;
      leaks.watch(`the key of ${agent}`, keys[agent].slice(-24));
    }
    return keys;
  }

  /** The older comes first. */
  replicasOf(service: ServiceName): Replica[] {
    return [...this.members.keys()].filter((replica) => replica.service === service);
  }

  proxiesOf(wanted: Proxied): TcpProxy[] {
    return this.proxies.filter(({ target }) => target === wanted).map(({ proxy }) => proxy);
  }

  async add(service: ServiceName): Promise<void> {
    assert(!this.stopping, 'the run is over');
    const replica = await this.fleet.add(service, { COUNTERFOIL_PORT: '0' });
    this.members.set(replica, true);
    replica.child.stdout?.on('data', this.leaks.reader('logs'));
    replica.child.once('exit', (code, signal) => {
      this.members.delete(replica);
      if (this.fleet.replicas.includes(replica))
        this.mishaps.push(`${service} ended with ${String(code ?? signal)}`);
    });
  }

  /** Searches the metrics of every replica. Counters start again with a process, so this is done often. */
  async scrape(): Promise<void> {
    await Promise.all(
      [...this.members.keys()].map(async ({ url }) => {
        const text = await fetch(`${url}/metrics`).then((response) => response.text(), String);
        this.leaks.reader('metrics')(text);
      }),
    );
  }

  get unready(): string[] {
    return [...this.members].filter(([, isReady]) => !isReady).map(([{ service }]) => service);
  }

  async probe(services: readonly string[] = BALANCED): Promise<void> {
    const probed = [...this.members.keys()].filter(({ service }) => services.includes(service));
    await Promise.all(
      probed.map(async (replica) => {
        const isReady = await fetch(`${replica.url}/readyz`, { signal: AbortSignal.timeout(5000) })
          .then(async (response) => (await response.text(), response.ok))
          .catch(() => false);
        if (this.members.has(replica)) this.members.set(replica, isReady);
      }),
    );
  }

  /** Has `part` stopped with the stage, last first. */
  own<T extends { stop(): unknown }>(part: T): T {
    this.cleanUps.push(() => part.stop());
    return part;
  }

  stop(): Promise<void> {
    return (this.stopping ??= (async () => {
      for (let cleanUp; (cleanUp = this.cleanUps.pop());) await cleanUp();
    })());
  }

  /** Gives its port. All that it is sent is searched as `place`. */
  private async proxy(target: Proxied, ports: () => number[], place?: Place): Promise<number> {
    const proxy = this.own(await TcpProxy.start(ports, place && (() => this.leaks.reader(place))));
    this.proxies.push({ target, proxy });
    return proxy.port;
  }

  // With none ready, callers should hear the gateway's own refusal and not the balancer's.
  private readyPorts(service: ServiceName): number[] {
    const all = this.replicasOf(service);
    const ready = all.filter((replica) => this.members.get(replica));
    return (ready.length > 0 ? ready : all).map(({ url }) => portOf(url));
  }
}
