import { once } from 'node:events';
import { createServer } from 'node:http';
import { generateSigningKey, publicKeyOf, signingKeyOf } from '#libs/trusted-worker';
import { workerHandler } from '#libs/trusted-worker-sdk';

export const WORKER_KEY = generateSigningKey();
export const PUBLIC_KEY = publicKeyOf(signingKeyOf(WORKER_KEY));

/** A worker built on the SDK. `heard` is all that it has been sent, and `intercept` may answer in its place. */
export async function startWorker(connection: string, tools) {
  const handler = workerHandler({ connection, publicKey: PUBLIC_KEY, tools, onFault: () => undefined });
  const server = createServer((request, response) => {
    worker.heard += JSON.stringify(request.headers);
    if (worker.intercept?.(request, response)) return;
    const push = request.push.bind(request);
    request.push = (chunk) => {
      worker.heard += chunk ?? '';
      return push(chunk);
    };
    handler(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const worker = {
    url: `http://127.0.0.1:${server.address().port}/step`,
    heard: '',
    intercept: undefined,
    stop: () => server.close().closeAllConnections(),
  };
  return worker;
}

/** Three connections to one worker, and a limit. It takes the place of `agents:` in a workspace. */
export const shopSections = ({ vendor, elsewhere, worker }) => `  shop:
    target: worker
    base_url: ${vendor.url}/v1
    hosts: ['${elsewhere.url}']
    methods: [GET, POST]
    read_posts: [/search]
    show_headers: [X-Echo]
    auth: { scheme: bearer, secret: SHOP_TOKEN }
    allow_private: true
    worker: { url: '${worker.url}', signing_key: WORKER_KEY, allow_private: true }
    reviewer: platform-lead
    tools:
      read: { description: Reads., read_only: true, input: {}, response: { redact: [card] } }
      write: { description: Writes., input: { properties: { note: { type: string } } } }
      pay: { description: Pays., input: { required: [amount], properties: { amount: { type: integer } } } }
      once:
        description: Runs once for an order.
        input: { required: [order], properties: { order: { type: string } } }
        dedupe: { by: args.order }
  guarded:
    target: worker
    base_url: ${vendor.url}
    methods: [GET]
    allow_private: true
    worker: { url: '${worker.url}', signing_key: WORKER_KEY }
    reviewer: platform-lead
    tools: { read: { description: Reads., read_only: true, input: {} } }
  hasty:
    target: worker
    base_url: ${vendor.url}
    methods: [GET]
    timeout: 300ms
    worker: { url: '${worker.url}', signing_key: WORKER_KEY, allow_private: true }
    reviewer: platform-lead
    tools: { read: { description: Reads., read_only: true, input: {} } }
limits:
  - { tool: shop.pay, sum: args.amount, max: 100, window: month, per: workspace }
agents:`;
