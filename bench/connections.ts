import { Client, type Dispatcher } from 'undici';
import type { Request } from './workload.js';

interface Answer {
  statusCode: number;
  headers: Record<string, unknown>;
  text: string;
}

/** undici's own pool looks through all its connections for each request, and so cannot keep up a flood. */
export class Connections {
  private readonly all: Client[] = [];
  private readonly free: Client[] = [];
  private readonly waiting = new Map<number, (client: Client) => void>();
  private queued = 0;

  constructor(
    private readonly url: string,
    private readonly max: number,
  ) {}

  async send(request: Request): Promise<Answer> {
    const client = this.free.pop() ?? (await this.another());
    try {
      return await exchange(client, request);
    } finally {
      const first = this.queued - this.waiting.size;
      const next = this.waiting.get(first);
      this.waiting.delete(first);
      if (next) next(client);
      else this.free.push(client);
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.all.map((client) => client.close()));
  }

  private another(): Client | Promise<Client> {
    if (this.all.length === this.max) return new Promise((take) => this.waiting.set(this.queued++, take));
    const client = new Client(this.url);
    this.all.push(client);
    return client;
  }
}

function exchange(client: Dispatcher, request: Request): Promise<Answer> {
  const answer: Answer = { statusCode: 0, headers: {}, text: '' };
  return new Promise((resolve, reject) =>
    client.dispatch(request, {
      onRequestStart: () => undefined,
      onResponseStart: (_, statusCode, headers) => void Object.assign(answer, { statusCode, headers }),
      onResponseData: (_, chunk) => void (answer.text += chunk.toString()),
      onResponseEnd: () => resolve(answer),
      onResponseError: (_, error) => reject(error),
    }),
  );
}
