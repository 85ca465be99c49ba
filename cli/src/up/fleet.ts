import { request } from 'undici';
import { pause } from '#libs/async';
import { messageOf } from '#libs/contracts';
import type { Environment, RunningService, ServiceName } from '#libs/runtime';
import { Failure } from '../exit.js';
import { note } from '../output.js';
import { RING_ORDER, startHere } from '../services.js';
import { untilBusy } from './busy.js';
import { startChild } from './child-service.js';
import { startThread } from './service-thread.js';
import { settingsFor } from './settings.js';

const READY_WITHIN_MS = 60_000;
const POLL_MS = 50;
/** About half of a call's work, with the commits for which SQLite blocks its thread. */
const MOVABLE = ['policy', 'receipts', 'meter'] as const;

interface Member extends RunningService {
  env: Environment;
  pid?: number;
}

/** The services of one gateway, in this process or a process each. */
export class Fleet {
  private readonly running = new Map<ServiceName, Member>();
  private readonly stopping = new AbortController();
  private spreading?: Promise<void>;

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
    this.running.set(name, { ...service, env });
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

  /** Once this thread is busy, moves some services to another. Not before, as that costs memory. */
  spreadWhenBusy(): void {
    if (this.split || this.settings.COUNTERFOIL_UP_THREADS === '1') return;
    this.spreading = untilBusy(this.stopping.signal).then((isBusy) => (isBusy ? this.spread() : undefined));
  }

  /** Edge goes first, and the rest stay until it has answered the calls in flight. */
  async stop(): Promise<void> {
    this.stopping.abort();
    await this.spreading;
    for (const name of RING_ORDER) await this.running.get(name)?.stop();
  }

  // Each keeps its port, which may be scraped. In the moment between, its messages wait on their streams.
  private async spread(): Promise<void> {
    const thread = await startThread(MOVABLE).catch((error: unknown) =>
      note(`warning: all services stay on one thread: ${messageOf(error)}`),
    );
    if (!thread) return;
    for (const name of MOVABLE) {
      const member = this.running.get(name) as Member;
      await member.stop();
      await thread.start(name, { ...member.env, COUNTERFOIL_PORT: new URL(member.url).port });
      this.running.set(name, { ...member, stop: () => thread.stop(name) });
    }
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
