import { eventually } from '#libs/testkit';

// A vendor that keeps refunds, and a workspace whose tools check on them in each possible way.

const responses = { 200: { description: 'ok' } };
const text = { type: 'string' };
const post = (operationId) => ({
  post: {
    operationId,
    parameters: [{ name: 'Idempotency-Key', in: 'header', schema: text }],
    requestBody: {
      required: true,
      content: {
        'application/json': {
          schema: { type: 'object', properties: { order_id: text, amount: { type: 'integer' } } },
        },
      },
    },
    responses,
  },
});
const WRITES = ['plain', 'answered', 'readBack', 'brief', 'lookedUp', 'announced', 'announcedOnce'];
const spec = {
  openapi: '3.1.0',
  info: { title: 'Shop', version: '1' },
  paths: {
    ...Object.fromEntries(WRITES.map((name) => [`/${name}`, post(name)])),
    '/refunds': {
      get: {
        operationId: 'listRefunds',
        parameters: [{ name: 'order', in: 'query', schema: text }],
        responses,
      },
    },
    '/refunds/{id}': {
      get: {
        operationId: 'getRefund',
        parameters: [{ name: 'id', in: 'path', required: true, schema: text }],
        responses,
      },
    },
  },
};

const READ_BACK = `
          readback: { tool: getRefund, args: "{'path': {'id': response.body.id}}" }
          verified_when: readback.body.status == 'succeeded' && readback.body.amount == args.body.amount
          contradicted_when: readback.status == 404 || readback.body.status == 'failed'`;

export const EFFECT_SECRETS = { SHOP_TOKEN: 'shop-token-1234', HOOK_SECRET: 'whsec_test_0123456789' };

export function effectFiles(url, { shop = '' } = {}) {
  const connection = `
    target: open_api
    base_url: ${url}
    spec: shop.json
    auth: { scheme: bearer, secret: SHOP_TOKEN }
    allow_private: true`;
  return {
    'shop.json': JSON.stringify(spec),
    'policies/all.cedar': 'permit (principal, action, resource);',
    'workspace.yaml': `version: 1
workspace: acme
connections:
  shop:${connection}
    ${shop}
    webhook: { scheme: stripe, secret: HOOK_SECRET }
    tools:
      plain: { destructive: true }
      answered:
        effect:
          verified_when: response.body.status == 'succeeded'
          contradicted_when: response.body.status == 'failed'
      readBack:
        destructive: true
        effect:${READ_BACK}
      brief:
        effect:${READ_BACK}
          deadline: 3s
      lookedUp:
        destructive: true
        effect:
          lookup:
            tool: listRefunds
            args: "{'query': {'order': args.body.order_id}}"
            found_when: lookup.body.data.exists(r, r.amount == args.body.amount)
          deadline: 8s
      announced:
        effect: &announced
          webhook:
            match:
              - { call: response.body.id, event: event.body.data.id }
              - { call: args.body.order_id, event: event.body.data.order_id }
            verified_when: event.body.data.status == 'succeeded' && event.body.data.amount == args.body.amount
            contradicted_when: event.body.data.status == 'failed'
      announcedOnce: { effect: *announced, dedupe: { by: args.body.order_id } }
  keyed:${connection}
    idempotency: { header: Idempotency-Key, window: 24h }
    tools:
      readBack:
        effect:${READ_BACK}
agents:
  support: { tools: ["*"] }
`,
  };
}

/** Keeps refunds by order, so that tests which use their own order do not meet. */
export class RefundDesk {
  refunds = [];
  /** By order: `{status, write(request, work, response), read(response)}`. A hook that gives true has answered. */
  plans = new Map();
  private orders = 0;
  private byKey = new Map();

  constructor(private vendor) {
    vendor.respond = (request, response) =>
      request.method === 'POST' ? this.write(request, response) : this.read(request, response);
  }

  /** The arguments of a refund for a new order. */
  order(plan = {}) {
    const order_id = `o${++this.orders}x`;
    this.plans.set(order_id, { status: 'succeeded', ...plan });
    return { body: { order_id, amount: 100 } };
  }

  madeFor({ body }) {
    return this.refunds.filter(({ order_id }) => order_id === body.order_id);
  }

  requests(method, { body }) {
    return this.vendor.seen.filter(
      (each) => each.method === method && (each.url + each.body).includes(body.order_id),
    );
  }

  private async write(request, response) {
    const asked = JSON.parse(request.body);
    const plan = this.plans.get(asked.order_id);
    const key = request.headers['idempotency-key'];
    const work = () => {
      if (key && this.byKey.has(key)) return this.byKey.get(key);
      const refund = { id: `re_${asked.order_id}`, ...asked, status: plan.status };
      this.refunds.push(refund);
      this.byKey.set(key, refund);
      return refund;
    };
    if (!(await plan.write?.(request, work, response))) send(response, 200, work());
  }

  private read({ url }, response) {
    const order = /o\d+x/.exec(url)[0];
    if (this.plans.get(order).read?.(response)) return;
    const data = this.madeFor({ body: { order_id: order } });
    if (url.includes('?')) send(response, 200, { data });
    else send(response, data[0] ? 200 : 404, data[0] ?? { error: 'no such refund' });
  }
}

export function send(response, status, body, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
  return true;
}

/** A `write` that does the work, or not, and then drops the connection the first `times` times. */
export function losingAnswer({ worked = true, times = Infinity } = {}) {
  return (_request, work, response) => {
    if (times-- <= 0) return false;
    if (worked) work();
    return response.destroy();
  };
}

/** The receipt, once it matches `expected`. */
export function receiptWhen(gateway, id, expected, timeoutMs = 40_000) {
  return eventually(async () => {
    const { body } = await gateway.admin('GET', `/receipts/${id}`);
    expect(body).toMatchObject(expected);
    return body;
  }, timeoutMs);
}
