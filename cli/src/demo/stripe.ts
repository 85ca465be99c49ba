import { createHmac, randomBytes } from 'node:crypto';
import { fastify } from 'fastify';
import { request } from 'undici';

interface Refund {
  id: string;
  object: 'refund';
  amount: number;
  payment_intent: string | null;
  status: 'pending' | 'succeeded';
}

/** A stand-in for Stripe's refunds: they are taken as forms, start as pending, and end with a signed event. */
export class Stripe {
  readonly key = `sk_test_${randomBytes(12).toString('hex')}`;
  readonly webhookSecret = `whsec_${randomBytes(16).toString('hex')}`;
  /** By idempotency key. */
  readonly refunds = new Map<string, Refund>();
  private readonly app = fastify({ forceCloseConnections: true });

  /** Gives its URL. */
  start(): Promise<string> {
    const { app, refunds } = this;
    app.addContentTypeParser('application/x-www-form-urlencoded', { parseAs: 'string' }, (_, text, done) =>
      done(null, new URLSearchParams(String(text))),
    );
    app.addHook('onRequest', async ({ id, headers }, reply) => {
      void reply.header('request-id', `stripe-${id}`);
      if (headers.authorization !== `Bearer ${this.key}`)
        await reply.code(401).send({ error: { message: 'The key is wrong.' } });
    });
    app.post<{ Body: URLSearchParams }>('/v1/refunds', ({ id, headers, body }) => {
      const key = String(headers['idempotency-key'] ?? id);
      const refund = refunds.get(key) ?? {
        id: `re_stripe${refunds.size + 1}`,
        object: 'refund',
        amount: Number(body.get('amount')),
        payment_intent: body.get('payment_intent'),
        status: 'pending',
      };
      refunds.set(key, refund);
      return refund;
    });
    app.get<{ Params: { id: string } }>('/v1/refunds/:id', ({ params }, reply) => {
      const found = [...refunds.values()].find(({ id }) => id === params.id);
      return found ?? reply.code(404).send({ error: { message: 'There is no such refund.' } });
    });
    return app.listen({ host: '127.0.0.1', port: 0 });
  }

  stop(): Promise<void> {
    return this.app.close();
  }

  /** Posts the event that says that a refund has succeeded. Gives the status of the answer. */
  async announce(url: string, refund: Refund, secret = this.webhookSecret): Promise<number> {
    const created = Math.floor(Date.now() / 1000);
    const body = JSON.stringify({
      id: `evt_${randomBytes(8).toString('hex')}`,
      type: 'refund.updated',
      created,
      data: { object: { ...refund, status: 'succeeded' } },
      request: { id: null, idempotency_key: null },
    });
    const signature = createHmac('sha256', secret).update(`${created}.${body}`).digest('hex');
    const headers = {
      'content-type': 'application/json',
      'stripe-signature': `t=${created},v1=${signature}`,
    };
    const answer = await request(url, { method: 'POST', headers, body });
    await answer.body.dump();
    return answer.statusCode;
  }
}
