import assert from 'node:assert/strict';
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { randomBytes } from 'node:crypto';
import { generateVaultKeys } from '#libs/vault';
import { BIN, cleanEnvironment, GatewayClient } from './gateway.js';
import { newPrefix } from './redis.js';
import { freePort } from './scratch.js';
import { eventually } from './waiting.js';

type Environment = Record<string, string | undefined>;

export interface Replica {
  service: string;
  url: string;
  child: ChildProcess;
}

/** Services started one by one with `counterfoil serve`, as an operator would. Nothing restarts them. */
export class Fleet extends GatewayClient {
  readonly prefix = newPrefix();
  readonly replicas: Replica[] = [];
  /** All that the replicas have written. */
  logs = '';
  env: Environment = {};

  /** Has its keys and settings, and no replica yet. `env` must hold `DATABASE_URL`. */
  static async empty(env: Environment): Promise<Fleet> {
    const fleet = new Fleet();
    const { identity, recipient } = await generateVaultKeys();
    const random = (): string => randomBytes(32).toString('base64');
    fleet.adminToken = random();
    fleet.adminUrl = `http://127.0.0.1:${await freePort()}`;
    fleet.env = {
      REDIS_URL: process.env.TEST_REDIS_URL,
      COUNTERFOIL_REDIS_PREFIX: fleet.prefix,
      COUNTERFOIL_CONTROL_URL: fleet.adminUrl,
      COUNTERFOIL_DISPATCH_URL: `http://127.0.0.1:${await freePort()}`,
      COUNTERFOIL_ADMIN_TOKEN: fleet.adminToken,
      COUNTERFOIL_SERVICE_SECRET: random(),
      COUNTERFOIL_SIGNING_KEY: random(),
      COUNTERFOIL_STORAGE_KEY: random(),
      COUNTERFOIL_VAULT_IDENTITY: identity,
      COUNTERFOIL_VAULT_RECIPIENT: recipient,
      ...env,
    };
    return fleet;
  }

  /** Starts one replica of each service. */
  static async start(env: Environment): Promise<Fleet> {
    const fleet = await Fleet.empty(env);
    const [edge] = await Promise.all([
      fleet.add('edge'),
      ...['policy', 'dispatch', 'receipts', 'meter', 'control'].map((service) => fleet.add(service)),
    ]);
    fleet.url = edge.url;
    return fleet;
  }

  /** Starts a replica, and waits until it is ready. */
  async add(service: string, env: Environment = {}): Promise<Replica> {
    // Edge has one URL for each of these. A replica takes it unless another holds it.
    const known = { control: this.adminUrl, dispatch: this.env.COUNTERFOIL_DISPATCH_URL }[service];
    const url = known && !this.replicas.some((replica) => replica.url === known) ? known : '';
    const port = url ? new URL(url).port : '0';
    const child = spawn(process.execPath, [BIN, 'serve', service], {
      env: { ...cleanEnvironment(), ...this.env, COUNTERFOIL_PORT: port, ...env },
    });
    const replica = { service, url, child };
    this.replicas.push(replica);
    let output = '';
    child.stderr.on('data', (chunk: Buffer) => {
      output += chunk.toString();
      this.logs += chunk.toString();
    });
    await eventually(async () => {
      replica.url =
        /"url":"([^"]+)","msg":"started"/.exec(output)?.[1] ??
        assert.fail(`${service} has not started:\n${output}`);
      assert((await fetch(`${replica.url}/readyz`)).ok, `${service} is not ready:\n${output}`);
    }, 90_000);
    return replica;
  }

  replicaOf(service: string): Replica {
    return (
      this.replicas.find((replica) => replica.service === service) ?? assert.fail(`${service} is not running`)
    );
  }

  /** Ends a replica, and gives its exit code. */
  async remove(replica: Replica, signal: NodeJS.Signals = 'SIGKILL'): Promise<number | null> {
    const { child } = replica;
    this.replicas.splice(this.replicas.indexOf(replica), 1);
    if (child.exitCode === null && child.signalCode === null && child.kill(signal)) await once(child, 'exit');
    return child.exitCode;
  }

  /** Runs `work` while no replica of `service` does. */
  async without<T>(service: string, work: () => Promise<T>): Promise<T> {
    await Promise.all(
      this.replicas.filter((replica) => replica.service === service).map((replica) => this.remove(replica)),
    );
    try {
      return await work();
    } finally {
      await this.add(service);
    }
  }

  async stop(): Promise<void> {
    await Promise.all([...this.replicas].map((replica) => this.remove(replica)));
  }
}
