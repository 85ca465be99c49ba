import type { ServerResponse } from 'node:http';
import {
  callWorkOf,
  type Dialect,
  ERROR_HEADER,
  type ErrorBody,
  type ErrorCode,
  FALLBACK_HEADER,
  type KeyRecord,
  MODEL_PERMIT_ROUTE,
  type ModelCallMessage,
  type ModelEndpoint,
  type ModelReplyMessage,
  newId,
  NotReady,
  Refusal,
  type Reservations,
} from '#libs/contracts';
import { Flow, type Sender, type Sink } from '#libs/flow';
import { dialectOf, type Headers, readRequest, requestHeadersOf, streamError } from '#libs/llm';
import { type IntakeDeps, refusalOf } from './intake.js';

const DECISION_WAIT_MS = 10_000;
const HOP_HEADERS = new Set(['connection', 'keep-alive', 'transfer-encoding', FALLBACK_HEADER, ERROR_HEADER]);

export interface ModelIntakeDeps extends Pick<IntakeDeps, 'replies' | 'shedder' | 'backlogAgeMs'> {
  reservationsOf: (partition: number) => Reservations;
  dispatch: Sender;
}

export interface ModelVisit {
  key: KeyRecord;
  traceparent: string;
  endpoint: ModelEndpoint;
  headers: Headers;
  query: string;
  /** Emptied once the answer has begun, so that a long stream does not keep its prompt. */
  body: Buffer;
  /** Hears of an error that dispatch made, if that is the caller's answer. */
  onError: (code: string) => void;
}

/** Takes a model call through policy and dispatch, once more for each fallback. It throws only before any answer. */
export async function relayModelCall(
  deps: ModelIntakeDeps,
  visit: ModelVisit,
  response: ServerResponse,
): Promise<void> {
  const { workspace, partition } = visit.key;
  const ageMs = deps.backlogAgeMs(partition, ['model-calls']);
  const { leave } = deps.shedder.enter(workspace, ageMs, visit.body.length);
  // A stream that has begun is no longer waiting for anything of ours.
  await relay(deps, visit, response, leave).finally(leave);
}

async function relay(
  deps: ModelIntakeDeps,
  visit: ModelVisit,
  response: ServerResponse,
  onBegin: () => void,
): Promise<void> {
  const reservations = deps.reservationsOf(visit.key.partition);
  const dialect = dialectOf(visit.endpoint);
  let call = callOf(deps, visit);
  let failed: Answer | undefined;
  for (;;) {
    const refusal = await ask(deps, reservations, call);
    // The provider's own failure says more than why no fallback could be had.
    if (refusal && failed) {
      failed.release();
      return;
    }
    if (refusal) throw new Refusal(refusal.code as ErrorCode, refusal.message, refusal);

    const answer = new Answer(response, visit, onBegin);
    const flow = new Flow(response, answer);
    flow.send(deps.dispatch, {
      path: `${MODEL_PERMIT_ROUTE}/${visit.key.partition}/${call.workspace}/${call.endpoint}${visit.query}`,
      headers: { ...requestHeadersOf(dialect, visit.headers), authorization: `Bearer ${call.id}` },
      body: visit.body,
      silenceMsMax: 0,
    });
    const { kind } = await flow.done;
    if (kind !== 'ended') {
      // If this fails, the lease gives the reservation back.
      await reservations.release(call).catch(() => undefined);
      answer.breakOff(dialect);
      return;
    }
    if (answer.fallback === undefined) return void response.end();
    failed = answer;
    call = { ...call, id: newId('att'), fallback: answer.fallback };
  }
}

function callOf(deps: ModelIntakeDeps, { key, traceparent, endpoint, body }: ModelVisit): ModelCallMessage {
  const { model, size } = readRequest(endpoint, body);
  return {
    v: 1,
    traceparent,
    id: newId('att'),
    workspace: key.workspace,
    agent: key.agent,
    keyId: key.id,
    work: callWorkOf(key),
    keyEnv: key.env,
    keyExpiresAt: key.expiresAt,
    endpoint,
    model,
    size,
    replyTo: deps.replies.replica,
  };
}

/** Gives the refusal, if there is no permit. */
async function ask(
  deps: ModelIntakeDeps,
  reservations: Reservations,
  call: ModelCallMessage,
): Promise<ErrorBody | undefined> {
  const expected = deps.replies.expect(call.id, DECISION_WAIT_MS);
  const asked = await reservations.ask(call, DECISION_WAIT_MS).catch(() => 'not_written' as const);
  if (asked !== 'queued') {
    expected.cancel();
    return refusalOf(deps, asked).body;
  }
  const reply = await expected.message;
  if (reply === undefined) return new NotReady('policy does not answer').body;
  return (JSON.parse(reply) as ModelReplyMessage).error;
}

/** Passes on what dispatch says. A failure that has a fallback, which is small and whole, is held back. */
class Answer implements Sink {
  fallback?: number;
  private status = 0;
  private errorCode?: string;
  private readonly headers: Headers = {};
  private readonly held: Buffer[] = [];
  private betweenEvents = true;

  constructor(
    private readonly response: ServerResponse,
    private readonly visit: ModelVisit,
    private readonly onBegin: () => void,
  ) {}

  head(status: number, headers: Headers): void {
    this.status = status;
    this.errorCode = headers[ERROR_HEADER]?.toString();
    for (const name in headers) if (!HOP_HEADERS.has(name)) this.headers[name] = headers[name];
    if (headers[FALLBACK_HEADER] !== undefined)
      return void (this.fallback = Number(headers[FALLBACK_HEADER]));
    this.visit.body = Buffer.alloc(0);
    this.onBegin();
    this.writeHead();
    if (this.streamed) this.response.flushHeaders();
  }

  data(chunk: Buffer): void {
    if (this.fallback !== undefined) return void this.held.push(chunk);
    this.betweenEvents = /\n\r?\n$/.test(chunk.toString('latin1', chunk.length - 3));
    this.response.write(chunk);
  }

  release(): void {
    this.writeHead().end(Buffer.concat(this.held));
  }

  /** Tells the caller that dispatch is gone, in whatever way is still open. */
  breakOff(dialect: Dialect): void {
    const error = new NotReady('dispatch does not answer');
    if (!this.response.headersSent) throw error;
    if (this.streamed && this.betweenEvents) this.response.end(streamError(dialect, error.body));
    else this.response.destroy();
  }

  private writeHead(): ServerResponse {
    if (this.errorCode) this.visit.onError(this.errorCode);
    return this.response.writeHead(this.status, this.headers);
  }

  private get streamed(): boolean {
    return String(this.headers['content-type']).startsWith('text/event-stream');
  }
}
