import { randomBytes } from 'node:crypto';
import { fastify } from 'fastify';

/** Stands in for an OpenAI-compatible server. It gives every prompt the same answer. */
export class Provider {
  readonly usage = { prompt_tokens: 24, completion_tokens: 18, total_tokens: 42 };
  requests = 0;
  private readonly app = fastify({ forceCloseConnections: true });

  constructor(readonly key = `sk-${randomBytes(16).toString('hex')}`) {}

  /** Gives its URL. */
  start(host = '127.0.0.1', port = 0): Promise<string> {
    this.app.post<{ Body: { model: string; stream?: boolean } }>(
      '/v1/chat/completions',
      ({ headers, body }, reply) => {
        this.requests += 1;
        if (headers.authorization !== `Bearer ${this.key}`)
          return reply.code(401).send({ error: { message: 'The key is wrong.' } });
        const message = { role: 'assistant', content: 'Sorry about the chipped lid. We have refunded $12.' };
        const head = {
          id: `chatcmpl-${this.requests}`,
          created: Math.floor(Date.now() / 1000),
          model: body.model,
        };
        const choice = { index: 0, finish_reason: 'stop' };
        const { usage } = this;
        if (!body.stream)
          return reply.send({ ...head, object: 'chat.completion', choices: [{ ...choice, message }], usage });
        const events = [{ choices: [{ ...choice, delta: message }] }, { choices: [], usage }].map((chunk) =>
          JSON.stringify({ ...head, object: 'chat.completion.chunk', ...chunk }),
        );
        return reply
          .type('text/event-stream')
          .send([...events, '[DONE]'].map((data) => `data: ${data}\n\n`).join(''));
      },
    );
    return this.app.listen({ host, port });
  }

  stop(): Promise<void> {
    return this.app.close();
  }
}
