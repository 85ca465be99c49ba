import { type ChildProcessByStdio, spawn } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';
import { within } from '#libs/async';
import { JSON_DEPTH_MAX, RESPONSE_BYTES_MAX } from '#libs/contracts';
import { isJsonObject, type Json, JsonError, type JsonObject, parseJson, stringifyJson } from '#libs/json';
import { splitLines } from './lines.js';

const IN_FLIGHT_MAX = 1024;
const UNREAD_BYTES_MAX = 32 * 2 ** 20;
const REQUEST_MS_MAX = 10 * 60_000;
const STOP_MS = 1000;
/** The code that tells a client that the work may have been done. */
const INTERNAL_ERROR = -32603;
/** Nothing was done. Not -32000, which the official SDKs give for a connection that closed midway. */
export const NOT_SENT = -31000;

export interface Program {
  command: string[];
  env: Partial<Record<string, string>>;
  warn: (text: string) => void;
}

/** A JSON-RPC response, less its id. */
export type Response = { result: Json } | { error: Json };

export interface Waiter {
  /** Present if it asked for progress. `params` has the bridge's token, not the client's. */
  progress?: (params: JsonObject) => void;
  cancelled?: AbortSignal;
}

export function failure(code: number, message: string): Response {
  return { error: { code, message } };
}

/** One run of the server's program. Each request gets an id of the bridge's, which is its progress token too. */
export class Child {
  /** Says how it ended. */
  readonly ended: Promise<string>;
  private readonly process: ChildProcessByStdio<Writable, Readable, null>;
  private readonly waiting = new Map<number, Waiter & { settle: (response: Response) => void }>();
  private lastId = 0;
  private hasEnded = false;
  private hasWarned = false;

  constructor(private readonly program: Program) {
    const [file = '', ...args] = program.command;
    // A group of its own, so that what `npx` or a shell starts ends with it.
    this.process = spawn(file, args, {
      env: program.env,
      stdio: ['pipe', 'pipe', 'inherit'],
      detached: true,
    });
    // A broken pipe is reported as the exit that caused it.
    this.process.stdin.on('error', () => undefined);
    const feed = splitLines(RESPONSE_BYTES_MAX, {
      line: (text) => this.hear(text),
      overlong: (head, tail) => this.drop(head, tail, `is larger than ${RESPONSE_BYTES_MAX / 2 ** 20} MiB`),
    });
    this.process.stdout.on('data', feed);
    this.ended = new Promise<string>((resolve) => {
      this.process.on('error', (error) => resolve(`could not be started (${error.message})`));
      this.process.on('exit', () => {
        this.hasEnded = true;
        this.signal('SIGKILL');
        // Something that left the group could hold the pipe open for ever.
        setTimeout(() => this.process.stdout.destroy(), STOP_MS).unref();
      });
      this.process.on('close', (code, signal) => resolve(`ended with ${signal ?? `code ${code ?? 0}`}`));
    }).then((how) => {
      this.hasEnded = true;
      for (const { settle } of this.waiting.values()) settle(failure(INTERNAL_ERROR, `The server ${how}.`));
      return how;
    });
  }

  get isRunning(): boolean {
    return !this.hasEnded;
  }

  get isBusy(): boolean {
    return this.waiting.size >= IN_FLIGHT_MAX || this.process.stdin.writableLength > UNREAD_BYTES_MAX;
  }

  request(method: string, params: JsonObject, waiter: Waiter = {}): Promise<Response> {
    if (this.hasEnded) return Promise.resolve(failure(NOT_SENT, 'The server has ended.'));
    const id = ++this.lastId;
    return new Promise((resolve) => {
      const settle = (response: Response): void => {
        clearTimeout(timer);
        this.waiting.delete(id);
        resolve(response);
      };
      const cancel = (why: string): void => {
        if (!this.waiting.has(id)) return;
        this.write({ method: 'notifications/cancelled', params: { requestId: id, reason: why } });
        settle(failure(INTERNAL_ERROR, why));
      };
      const timer = setTimeout(cancel, REQUEST_MS_MAX, 'The server took too long.');
      waiter.cancelled?.addEventListener('abort', () => cancel('The request was cancelled.'));
      this.waiting.set(id, { ...waiter, settle });
      const _meta = waiter.progress ? { ...(params._meta as JsonObject), progressToken: id } : params._meta;
      this.write({ id, method, params: { ...params, _meta } });
    });
  }

  write(message: object): void {
    this.process.stdin.write(`${stringifyJson({ jsonrpc: '2.0', ...message })}\n`);
  }

  /** Asks ever less politely. */
  async stop(): Promise<void> {
    this.process.stdin.end();
    for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
      if (await within(STOP_MS, this.ended)) return;
      if (this.isRunning) this.signal(signal);
    }
    await this.ended;
  }

  private signal(signal: NodeJS.Signals): void {
    const { pid } = this.process;
    try {
      if (pid !== undefined) process.kill(-pid, signal);
    } catch {
      // The group is empty already.
    }
  }

  private hear(line: string): void {
    let message: Json;
    try {
      message = line.trim() === '' ? null : parseJson(line.trim(), 4 * JSON_DEPTH_MAX);
    } catch (error) {
      if (!(error instanceof JsonError)) throw error;
      return this.drop(line, line.slice(-128), 'cannot be read as JSON');
    }
    if (!isJsonObject(message)) return;
    const { id, method, params, result, error } = message;
    if (method === undefined) {
      const waiter = this.waiting.get(Number(id));
      waiter?.settle(error === undefined || error === null ? { result: result ?? {} } : { error });
    } else if (id !== undefined) {
      const refusal = failure(-32601, 'The bridge does not pass requests on to its clients.');
      if (!this.isBusy) this.write({ id, ...(method === 'ping' ? { result: {} } : refusal) });
    } else if (method === 'notifications/progress' && isJsonObject(params))
      this.waiting.get(Number(params.progressToken))?.progress?.(params);
    // Any other notification belongs to no one client, and could tell one of another's work.
  }

  /** A response has its id at one end or the other, so its request need not wait for nothing. */
  private drop(head: string, tail: string, fault: string): void {
    const first = /^\{\s*(?:"jsonrpc":\s*"2\.0",\s*)?"id":\s*(\d+),\s*"(?!method)/.exec(head);
    const last =
      /^\{\s*"(?:result|error)"/.test(head) &&
      /"id":\s*(\d+)(?:,\s*"jsonrpc":\s*"2\.0")?\s*\}\s*$/.exec(tail);
    const id = first?.[1] ?? (last ? last[1] : undefined);
    this.waiting.get(Number(id))?.settle(failure(INTERNAL_ERROR, `The server's answer ${fault}.`));
    if (!this.hasWarned) this.program.warn(`A line of the server's output ${fault}. Such lines are dropped.`);
    this.hasWarned = true;
  }
}
