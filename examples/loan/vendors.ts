import { randomBytes } from 'node:crypto';
import { fastify } from 'fastify';

/** One server that stands in for a credit bureau, a bank and a model provider. */
export class Vendors {
  readonly token = randomBytes(16).toString('hex');
  readonly reportsRead: string[] = [];
  readonly payouts: unknown[] = [];
  private readonly app = fastify({ forceCloseConnections: true });

  /** Gives its URL. */
  start(): Promise<string> {
    const { app } = this;
    app.addHook('onRequest', async ({ headers }, reply) => {
      if (headers.authorization !== `Bearer ${this.token}`) await reply.code(401).send();
    });
    app.get<{ Params: { applicant: string } }>('/reports/:applicant', ({ params: { applicant } }) => {
      this.reportsRead.push(applicant);
      return { applicant, score: 712, latePayments: 0 };
    });
    app.post('/payouts', ({ body }) => ({ id: `payout-${this.payouts.push(body)}` }));
    app.post('/v1/chat/completions', () => ({
      id: 'chatcmpl-1',
      object: 'chat.completion',
      choices: [
        {
          index: 0,
          message: { role: 'assistant', content: 'A good score, and no late payments.' },
          finish_reason: 'stop',
        },
      ],
      usage: { prompt_tokens: 40, completion_tokens: 10, total_tokens: 50 },
    }));
    return app.listen({ host: '127.0.0.1', port: 0 });
  }

  stop(): Promise<void> {
    return this.app.close();
  }
}
