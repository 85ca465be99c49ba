import { randomBytes } from 'node:crypto';
import { fastify, type FastifyReply } from 'fastify';
import { z } from 'zod';

export interface Refund {
  id: string;
  order_id: string;
  amount: number;
  reason?: string;
  status: 'succeeded' | 'failed';
}

const RefundRequest = z.strictObject({
  order_id: z.string(),
  amount: z.int().positive().optional(),
  reason: z.string().max(200).optional(),
});

/** The API of fixtures/shop/shop.openapi.yaml, in memory. It knows nothing of idempotency keys. */
export class Shop {
  readonly orders = [
    { id: 'ord_1001', item: 'Teapot', total: 4800, refunded: 0 },
    { id: 'ord_1002', item: 'Espresso machine', total: 89_900, refunded: 0 },
    { id: 'ord_1003', item: 'Coffee grinder', total: 24_000, refunded: 0 },
  ];
  readonly refunds: Refund[] = [];
  /** How many requests have arrived that could change something. */
  writes = 0;
  /** Makes it report the next refund as done, and do nothing. */
  losesNextRefund = false;
  private issued = 0;
  private readonly app = fastify({ forceCloseConnections: true });

  constructor(readonly token = `shop_${randomBytes(16).toString('hex')}`) {}

  /** Gives its URL. */
  start(host = '127.0.0.1', port = 0): Promise<string> {
    const { app, orders, refunds } = this;
    app.addHook('onRequest', async (request, reply) => {
      if (request.method !== 'GET') this.writes += 1;
      void reply.header('x-request-id', `shop-${request.id}`);
      if (request.headers.authorization !== `Bearer ${this.token}`)
        await reply.code(401).send({ error: 'The token is wrong.' });
    });
    app.get('/orders', () => ({ orders }));
    for (const [path, all] of Object.entries({ '/orders/:id': orders, '/refunds/:id': refunds })) {
      app.get<{ Params: { id: string } }>(path, ({ params }, reply) => {
        const found = all.find(({ id }) => id === params.id);
        return found ?? reply.code(404).send({ error: 'There is nothing with that id.' });
      });
    }
    app.post('/refunds', ({ body }, reply) => this.refund(body, reply));
    return app.listen({ host, port });
  }

  stop(): Promise<void> {
    return this.app.close();
  }

  private refund(body: unknown, reply: FastifyReply): FastifyReply {
    const { data: asked, error } = RefundRequest.safeParse(body);
    if (error) return reply.code(400).send({ error: z.prettifyError(error) });
    const order = this.orders.find(({ id }) => id === asked.order_id);
    if (!order) return reply.code(404).send({ error: 'There is no such order.' });
    const left = order.total - order.refunded;
    const amount = asked.amount ?? left;
    if (left === 0 || amount > left)
      return reply.code(422).send({ error: `Only ${left} cents of this order are left to refund.` });
    const refund: Refund = { id: `re_${++this.issued}`, ...asked, amount, status: 'succeeded' };
    if (this.losesNextRefund) this.losesNextRefund = false;
    else {
      order.refunded += amount;
      this.refunds.push(refund);
    }
    return reply.code(200).send(refund);
  }
}
