import { once } from 'node:events';
import { createServer } from 'node:http';
import { decodeJwt } from 'jose';
import { jsonOf, nextStep, url, workerHandler } from '#libs/trusted-worker-sdk';
import { checkWorker, generateSigningKey, publicKeyOf, signingKeyOf, tokenFor } from '../index.js';

const [key, retired] = [generateSigningKey(), generateSigningKey()].map(signingKeyOf);
const connection = {
  name: 'shop',
  baseUrl: 'https://shop.example',
  headers: {},
  trustedWorker: { methods: ['GET', 'POST'], readPosts: [], allowHeaders: [] },
};
const tool = { id: 'shop.pay', readOnly: false, inputSchema: { type: 'object' } };
const answer = { status: 200, headers: {}, json: { id: 'i1' } };
const sample = {
  tool,
  arguments: { order: 'o1' },
  steps: [{ answer }, { request: 'POST /invoices/i1/pay', answer }],
  result: 'i1',
};

async function pay({ order }, vendor) {
  const { id } = await vendor.json('POST', url`/orders/${order}/invoice`);
  await vendor.json('POST', url`/invoices/${id}/pay`);
  return id;
}

/** The checks that fail. `front` stands before the SDK's handler. */
async function faultsOf(sequence, front = (post) => post, tools = [tool]) {
  const publicKey = `${publicKeyOf(retired)}, ${publicKeyOf(key)}`;
  const server = createServer(
    workerHandler({ connection: 'acme/shop', publicKey, tools: { pay: sequence }, onFault: () => undefined }),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const post = async (body, token) => {
    const headers = token && { authorization: `Bearer ${token}` };
    const response = await fetch(`http://127.0.0.1:${server.address().port}`, {
      method: 'POST',
      headers,
      body,
    });
    return { status: response.status, text: await response.text() };
  };
  const checks = await checkWorker({ workspace: 'acme', connection, tools, key, post: front(post) }, [
    sample,
  ]);
  server.close().closeAllConnections();
  return checks.filter(({ fault }) => fault).map(({ name, fault }) => `${name}: ${fault}`);
}

const before = (first) => async (args, vendor) => {
  await first(vendor);
  return pay(args, vendor);
};
const rewriting = (change) => (args, vendor) =>
  pay(args, { json: async (method, to) => jsonOf(await vendor.send(change({ method, url: to }))) });

it.concurrent('a worker on the SDK passes, with either of two keys', async () => {
  expect(await faultsOf(pay)).toEqual([]);
});

it.concurrent.each([
  [
    'leaves its hosts',
    before((vendor) => vendor.send({ method: 'GET', url: 'https://other.example/' })),
    /outside/,
  ],
  ['gives another result', (...given) => pay(...given).then(() => 'i2'), /another result: "i2"/],
  ['skips a step', async () => 'i1', /fewer requests/],
  ['throws', () => Promise.reject(new Error('bug')), /takes a good token.*500/],
  [
    'reads the clock',
    rewriting((request) => ({ ...request, json: Math.floor(Date.now() / 1000) })),
    /two different replies/,
  ],
  ['hides an error', (...given) => pay(...given).catch(() => 'i1'), /gave a result after a 403 at step 1/],
  [
    'writes on after an error',
    (args, vendor) =>
      pay(args, { json: (...request) => vendor.json(...request).catch(() => ({ id: 'i1' })) }),
    /went on to its next write/,
  ],
  [
    'tries for ever',
    (args, vendor) => {
      const json = (...request) => vendor.json(...request).catch(() => json(...request));
      return pay(args, { json });
    },
    /more than 4 writes, after a 403/,
  ],
  [
    'does not encode',
    rewriting((request) => ({ ...request, url: decodeURIComponent(request.url) })),
    /encodes its arguments/,
  ],
])('fails a worker that %s', async (_, sequence, fault) => {
  expect(await faultsOf(sequence)).toEqual([expect.stringMatching(fault)]);
});

it.concurrent('fails a worker that checks no token', async () => {
  const open = () => async (body) => ({
    status: 200,
    text: JSON.stringify(await nextStep({ pay }, JSON.parse(body))),
  });
  const faults = await faultsOf(pay, open);
  expect(faults).toEqual(Array(8).fill(expect.stringMatching(/^refuses .*answered 200/)));
});

it.concurrent('fails a worker that does not tie a token to its body', async () => {
  const lax = (post) => async (body, token) =>
    post(
      body,
      token === (await tokenFor(key, 'acme/shop', `${body} `, token && decodeJwt(token).iat * 1000))
        ? await tokenFor(key, 'acme/shop', body)
        : token,
    );
  expect(await faultsOf(pay, lax)).toEqual([expect.stringMatching(/^refuses another body's token/)]);
});

it.concurrent('fails a tool that has no sample', async () => {
  expect(await faultsOf(pay, undefined, [tool, { id: 'shop.void' }])).toEqual([
    expect.stringContaining('none for shop.void'),
  ]);
});

it('a token lasts a minute, and only a signing key makes one', async () => {
  const { iat, exp, aud } = decodeJwt(await tokenFor(key, 'acme/shop', '{}'));
  expect([exp - iat, aud]).toEqual([60, 'trusted-worker:acme/shop']);
  expect(signingKeyOf(publicKeyOf(key))).toBeUndefined();
});
