import { once } from 'node:events';
import { Client } from 'undici';
import { databases, eventually, Vendor } from '#libs/testkit';
import { holdAnswers, refund, shopFleet } from './support/fleet.js';

let vendor, fleet, key;

beforeAll(async () => {
  vendor = await Vendor.start();
  ({ fleet, key } = await shopFleet(vendor.url, { DATABASE_URL: await databases[0].create() }));
}, 120_000);
afterAll(() => Promise.all([fleet?.stop(), vendor.stop()]));
beforeEach(() => vendor.reset());

async function callOn(client) {
  const { statusCode, headers, body } = await client.request({
    method: 'POST',
    path: '/v1/tools/shop.createRefund',
    headers: { authorization: `Bearer ${key}`, 'content-type': 'application/json' },
    body: JSON.stringify({ arguments: refund() }),
  });
  await body.dump();
  return [statusCode, headers.connection];
}

test('during the stop delay edge is unready, answers every call, and asks each client to connect anew', async () => {
  const { url, child } = await fleet.add('edge', { COUNTERFOIL_STOP_DELAY_MS: '600000' });
  const [idle, busy, late] = [new Client(url), new Client(url), new Client(url)];
  expect(await callOn(idle)).toEqual([200, 'keep-alive']);
  const release = holdAnswers(vendor);
  const inFlight = callOn(busy);
  await eventually(() => expect(vendor.seen).toHaveLength(2));

  child.kill('SIGTERM');
  await eventually(async () =>
    expect(await (await fetch(`${url}/readyz`)).json()).toMatchObject({
      status: 'not_ready',
      checks: { staying: false },
    }),
  );
  release();
  expect(await Promise.all([inFlight, callOn(idle), callOn(late)])).toEqual(Array(3).fill([200, 'close']));
  expect((await fetch(`${url}/healthz`)).status).toBe(200);
});

test('after the delay it exits', async () => {
  const { child } = await fleet.add('meter', { COUNTERFOIL_STOP_DELAY_MS: '100' });
  child.kill('SIGTERM');
  expect(await once(child, 'exit')).toEqual([0, null]);
});
