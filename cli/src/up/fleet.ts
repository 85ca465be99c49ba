import { request } from 'undici';
import { pause } from '#libs/async';
import type { Environment, RunningService, ServiceName } from '#libs/runtime';
import { Failure } from '../exit.js';
import { RING_ORDER, startHere } from '../services.js';
import { startChild } from './child-service.js';
import { settingsFor } from './settings.js';

const READY_WITHIN_MS = 60_000;
const POLL_MS = 50;

/** The services of one gateway, in this process or a process each. */
export class Fleet {
  private readonly running = new Map<ServiceName, RunningService & { pid?: number }>();

  constructor(
    private readonly settings: Environment,
    private readonly split: boolean,
  ) {}

  get pids(): Partial<Record<ServiceName, number>> {
    return Object.fromEntries(RING_ORDER.map((name) => [name, this.running.get(name)?.pid]));
  }

  /** Gives the service's URL. */
  async start(name: ServiceName, port = 0, more: Environment = {}): Promise<string> {
    const env = { ...settingsFor(name, this.settings), ...more, COUNTERFOIL_PORT: String(port) };
    const service = await (this.split ? startChild : startHere)(name, env);
    this.running.set(name, service);
    return service.url;
  }

  async untilReady(stopping: AbortSignal): Promise<void> {
    const giveUpAt = performance.now() + READY_WITHIN_MS;
    for (const [name, { url }] of this.running) {
      for (let fault; (fault = await readinessFault(url));) {
        stopping.throwIfAborted();
        if (performance.now() > giveUpAt) throw new Failure(`${name} did not become ready: ${fault}`);
        await pause(POLL_MS);
      }
    }
  }

  /** Edge goes first, and the rest stay until it has answered the calls in flight. */
  async stop(): Promise<void> {
    for (const name of RING_ORDER) await this.running.get(name)?.stop();
  }
}

async function readinessFault(url: string): Promise<string | undefined> {
  try {
    const { statusCode, body } = await request(`${url}/readyz`, { reset: true });
    const text = await body.text();
    return statusCode === 200 ? undefined : text;
  } catch {
    return 'it does not answer';
  }
}
