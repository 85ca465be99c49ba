import { EventEmitter, once } from 'node:events';
import { pause } from '#libs/async';
import type { Answered, GatewayClient } from '#libs/testkit';
import type { Answer } from './history.js';
import { type Call, isModel } from './plan.js';
import { type AgentName, agentOf, toolCallOf } from './workspace.js';

const PAUSE_MS_MAX = 2000;

interface Heard extends Pick<Answer, 'code' | 'receipt'> {
  retryable?: boolean;
}

interface Options {
  gateway: GatewayClient;
  keys: Record<AgentName, string>;
  callAt: (index: number) => Call;
  triesMax: number;
  read: (answer: string) => void;
}

/** Agents that make the planned calls in order, as far as they are allowed. They try again only where the docs say that it is safe. */
export class Callers {
  readonly answers: Answer[] = [];
  begun = 0;
  private ended = 0;
  private allowed = 0;
  private isOver = false;
  private readonly changes = new EventEmitter().setMaxListeners(0);
  private readonly working: Promise<unknown>;

  constructor(
    private readonly options: Options,
    count: number,
  ) {
    this.working = Promise.all(Array.from({ length: count }, () => this.work()));
  }

  allow(calls: number): void {
    this.allowed = calls;
    this.changes.emit('allowed');
  }

  /** Waits until this many calls have ended. Those that have only begun may not have left yet. */
  async reach(calls: number): Promise<void> {
    while (this.ended < calls) await once(this.changes, 'ended');
  }

  /** Begins no more calls, and waits for those that are open. */
  async finish(): Promise<void> {
    this.isOver = true;
    this.changes.emit('allowed');
    await this.working;
  }

  private async work(): Promise<void> {
    while (!this.isOver) {
      if (this.begun >= this.allowed) await once(this.changes, 'allowed');
      else {
        const call = this.options.callAt(this.begun++);
        await Promise.all([this.persist(call, 0), call.twin === 'at once' && this.persist(call, 100)]);
        if (call.twin === 'afterwards') await this.persist(call, 100);
        this.ended++;
        this.changes.emit('ended');
      }
    }
  }

  private async persist(call: Call, firstNumber: number): Promise<void> {
    const { mark, kind } = call;
    for (let tries = 0; tries < this.options.triesMax; tries++) {
      if (tries > 0) await pause(Math.min(100 * 2 ** tries, PAUSE_MS_MAX));
      const heard = await this.send(call, `${mark}.${firstNumber + tries}`);
      this.answers.push({ mark, kind, code: heard.code, receipt: heard.receipt });
      const mayRepeat = call.keyed || kind === 'ship' || kind === 'read' || isModel(kind);
      if (!(heard.code === 'no_answer' ? mayRepeat : heard.retryable)) return;
    }
  }

  private async send(call: Call, requestId: string): Promise<Heard> {
    const { gateway, keys, read } = this.options;
    const { path, body, hear } = requestOf(call, requestId);
    const headers = {
      'x-request-id': requestId,
      accept: 'application/json, text/event-stream',
      ...(call.keyed && { 'idempotency-key': call.mark }),
    };
    const answered = await gateway
      .edge(keys[agentOf(call)], 'POST', path, body, headers)
      .catch(() => undefined);
    if (!answered) return { code: 'no_answer' };
    read(JSON.stringify([...answered.headers]) + answered.text);
    return hear(answered);
  }
}

function requestOf(
  call: Call,
  requestId: string,
): { path: string; body: object; hear: (answered: Answered) => Heard } {
  if (isModel(call.kind)) {
    const content = `This is request ${requestId}. Please answer it with a greeting, and keep the greeting short.`;
    const body = {
      model: 'gpt-chaos',
      max_tokens: 16,
      stream: call.otherWay,
      messages: [{ role: 'user', content }],
    };
    return { path: '/v1/chat/completions', body, hear: hearModel };
  }
  const params = toolCallOf(call);
  return call.otherWay
    ? { path: '/mcp', body: { jsonrpc: '2.0', id: 1, method: 'tools/call', params }, hear: hearMcp }
    : { path: `/v1/tools/${params.name}`, body: { arguments: params.arguments }, hear: hearRest };
}

interface Said {
  error?: { code?: string | number; retryable?: boolean };
  receipt?: Answer['receipt'];
}

function heardOf(status: number, { error, receipt }: Said): Heard {
  return {
    code: typeof error?.code === 'string' ? error.code : status === 200 && !error ? 'ok' : `http_${status}`,
    retryable: error?.retryable,
    receipt: receipt && { id: receipt.id, outcome: receipt.outcome },
  };
}

function hearRest({ status, body }: Answered): Heard {
  return heardOf(status, body ?? {});
}

function hearMcp(answered: Answered): Heard {
  const meta = (answered.body as { result?: { _meta?: Record<string, never> } } | undefined)?.result?._meta;
  return meta
    ? heardOf(answered.status, { error: meta['counterfoil/error'], receipt: meta['counterfoil/receipt'] })
    : { ...hearRest(answered), ...(answered.status === 200 && { code: 'no_result' }) };
}

function hearModel(answered: Answered): Heard {
  const { status, body, text } = answered;
  if (status !== 200) return { ...hearRest(answered), retryable: status >= 500 };
  const isWhole = body !== undefined || (text.endsWith('data: [DONE]\n\n') && !text.includes('"error"'));
  return isWhole ? { code: 'ok' } : { code: 'cut_short', retryable: true };
}
