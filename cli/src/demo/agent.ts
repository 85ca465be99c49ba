import { request } from 'undici';
import type { ErrorBody, Receipt, ReceiptSummary } from '#libs/contracts';
import { EXIT, Failure } from '../exit.js';

export interface ToolCall {
  tool: string;
  args: object;
  idempotencyKey?: string;
}

export interface ToolAnswer {
  /** What a model would read. */
  text: string;
  result?: unknown;
  error?: ErrorBody;
  receipt: ReceiptSummary;
}

interface CallResult {
  content: { text?: string }[];
  structuredContent?: unknown;
  _meta?: { 'counterfoil/receipt'?: ReceiptSummary; 'counterfoil/error'?: ErrorBody };
}

export interface ChatAnswer {
  choices?: { message: { content: string } }[];
  error?: { code: string; message: string };
}

/** A client that holds a virtual key, and nothing else. */
export class Agent {
  private requests = 0;

  constructor(
    readonly url: string,
    readonly key: string,
  ) {}

  async chat(completion: object): Promise<ChatAnswer> {
    const { body } = await request(`${this.url}/v1/chat/completions`, {
      method: 'POST',
      headers: { authorization: `Bearer ${this.key}`, 'content-type': 'application/json' },
      body: JSON.stringify(completion),
    });
    return (await body.json()) as ChatAnswer;
  }

  /** One of its own receipts, once that is no longer pending. */
  async settledReceipt(id: string): Promise<Receipt> {
    const headers = { authorization: `Bearer ${this.key}` };
    const { body } = await request(`${this.url}/v1/receipts/${id}?wait=50`, { headers });
    return (await body.json()) as Receipt;
  }

  async call({ tool, args, idempotencyKey }: ToolCall): Promise<ToolAnswer> {
    const params = { name: tool, arguments: args, _meta: { 'counterfoil/idempotency-key': idempotencyKey } };
    const { statusCode, body } = await request(`${this.url}/mcp`, {
      method: 'POST',
      headers: {
        authorization: `Bearer ${this.key}`,
        'content-type': 'application/json',
        accept: 'application/json, text/event-stream',
      },
      body: JSON.stringify({ jsonrpc: '2.0', id: ++this.requests, method: 'tools/call', params }),
    });
    const answer = (await body.json()) as { result?: CallResult };
    const { content = [], structuredContent, _meta } = answer.result ?? {};
    const receipt = _meta?.['counterfoil/receipt'];
    if (!receipt)
      throw new Failure(`${tool} got ${statusCode} and no receipt: ${JSON.stringify(answer)}`, EXIT.invalid);
    return {
      text: content.map(({ text }) => text).join('\n'),
      result: structuredContent,
      error: _meta['counterfoil/error'],
      receipt,
    };
  }
}
