import { pause, within } from '#libs/async';
import { messageOf } from '#libs/contracts';
import { isJsonObject, type JsonObject } from '#libs/json';
import { CAPABILITIES, LEGACY_VERSIONS, MODERN_VERSIONS, VERSION } from '#libs/mcp';
import { Child, failure, NOT_SENT, type Program, type Response, type Waiter } from './child.js';

/** `npx` may have to fetch the server first. */
const GREETING_MS_MAX = 120_000;
const RESTART_MS_MIN = 100;
const RESTART_MS_MAX = 10_000;
const WAIT_FOR_RESTART_MS = 10_000;

interface Greeted {
  child: Child;
  /** What it answered to `initialize`. */
  greeting: JsonObject;
  /** What a server of the modern era needs in each request. */
  meta?: JsonObject;
}

/** A stdio MCP server that all clients share. It is greeted once, and started again whenever it ends. */
export class StdioServer {
  private readonly stopping = new AbortController();
  private child?: Child;
  private next?: Promise<Greeted | undefined>;
  private last?: Greeted;

  constructor(private readonly program: Program) {}

  get greeting(): JsonObject {
    return this.last?.greeting ?? {};
  }

  get isBusy(): boolean {
    return this.child?.isBusy ?? false;
  }

  /** Throws if the first run does not get as far as answering. */
  async start(): Promise<void> {
    void this.supervise(await this.run());
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.child?.stop();
  }

  /** A request is written once, to one run. */
  async request(method: string, params: JsonObject, waiter: Waiter): Promise<Response> {
    // A run that has ended gives way to the next once its output has been read.
    if (!this.last?.child.isRunning) await this.last?.child.ended;
    const ready = this.last?.child.isRunning
      ? this.last
      : this.next && (await within(WAIT_FOR_RESTART_MS, this.next));
    if (!ready) return failure(NOT_SENT, 'The server is not running, so the request was not passed on.');
    if (waiter.cancelled?.aborted) return failure(NOT_SENT, 'The request was cancelled.');
    const withMeta = ready.meta
      ? { ...params, _meta: { ...(params._meta as JsonObject), ...ready.meta } }
      : params;
    return ready.child.request(method, withMeta, waiter);
  }

  private async supervise(first: Greeted): Promise<void> {
    const { signal } = this.stopping;
    let running: Greeted | undefined = first;
    for (let waitMs = RESTART_MS_MIN; ; waitMs = Math.min(waitMs * 2, RESTART_MS_MAX)) {
      const startedAt = performance.now();
      const how = await running?.child.ended;
      if (signal.aborted) return;
      if (how) this.program.warn(`The server ${how}. Starting it again.`);
      if (performance.now() - startedAt > RESTART_MS_MAX) waitMs = RESTART_MS_MIN;
      this.next = this.runAfter(waitMs);
      running = await this.next;
    }
  }

  private async runAfter(waitMs: number): Promise<Greeted | undefined> {
    const { signal } = this.stopping;
    await pause(waitMs, signal);
    if (signal.aborted) return undefined;
    return this.run().catch((error: unknown) => {
      this.program.warn(messageOf(error));
      return undefined;
    });
  }

  private async run(): Promise<Greeted> {
    const child = (this.child = new Child(this.program));
    const greeted = await within(GREETING_MS_MAX, greet(child));
    if (greeted) return (this.last = greeted);
    const fault = child.isRunning
      ? 'did not answer as an MCP server does'
      : `${await child.ended}, and never answered`;
    await child.stop();
    throw new Error(`The server ${fault}.`);
  }
}

async function greet(child: Child): Promise<Greeted | undefined> {
  const clientInfo = { name: 'counterfoil-bridge', version: '1' };
  const offer = { protocolVersion: LEGACY_VERSIONS[0] ?? '', capabilities: {}, clientInfo };
  const opened = await child.request('initialize', offer);
  if ('result' in opened && isJsonObject(opened.result)) {
    child.write({ method: 'notifications/initialized' });
    return { child, greeting: opened.result };
  }
  const meta = { [VERSION]: MODERN_VERSIONS[0] ?? '', [CAPABILITIES]: {} };
  const found = await child.request('server/discover', { _meta: meta });
  if (!('result' in found) || !isJsonObject(found.result)) return undefined;
  return { child, meta, greeting: { capabilities: found.result.capabilities ?? {}, serverInfo: clientInfo } };
}
