import { once } from 'node:events';
import { createServer } from 'node:net';
import { eventually, Gateway, testLink, Vendor } from '#libs/testkit';
import { holdAnswers, ORDER, refund } from './support/fleet.js';
import { SHOP_TOKEN, shopFiles } from './support/shop.js';
import { inHand, openCalls } from './support/stores.js';

// `up --split` restarts what these tests kill.

let vendor, gateway, key, link;
const refunds = () => vendor.seen.filter(({ method }) => method === 'POST');
const endingsOf = async ({ body }) =>
  (await gateway.entries()).filter(({ receiptId }) => receiptId === body.receipt.id);

function currentPid(service) {
  const started = gateway.logs
    .split('\n')
    .findLast((line) => line.includes(`"service":"${service}"`) && line.includes('"msg":"started"'));
  return JSON.parse(started).pid;
}

async function kill(service) {
  const pid = currentPid(service);
  process.kill(pid, 'SIGKILL');
  await eventually(() => expect(currentPid(service)).not.toBe(pid));
}

beforeAll(async () => {
  vendor = await Vendor.start();
  gateway = await Gateway.start({
    files: shopFiles(vendor.url),
    env: { SHOP_TOKEN, COUNTERFOIL_LEASE_MS: '1000' },
    split: true,
  });
  ({ key } = await gateway.createKey('support'));
  link = await testLink({ prefix: gateway.prefix });
}, 120_000);
afterAll(() => Promise.all([link?.close(), gateway?.stop(), vendor.stop()]));
beforeEach(() => vendor.reset());
afterEach(() => eventually(async () => expect(await openCalls(link)).toEqual([])));

describe('kill -9 of dispatch', () => {
  test('before the send: the call is sent once, by its successor', async () => {
    // With the connection's lane full of reads, the refund is in dispatch's hands and not yet fenced.
    holdAnswers(vendor);
    const reads = Array.from({ length: 128 }, () => gateway.call(key, 'shop.getOrder', ORDER));
    await eventually(() => expect(vendor.seen).toHaveLength(128));
    const calling = gateway.call(key, 'shop.createRefund', refund());
    await eventually(async () => expect(await inHand(link, 'permits', 'dispatch')).toBe(129));
    expect(refunds()).toEqual([]);
    vendor.respond = Vendor.echo;
    await kill('dispatch');

    const answered = await calling;
    expect(await endingsOf(answered)).toMatchObject([{ outcome: 'succeeded' }]);
    expect(refunds()).toHaveLength(1);
    // Reads that were cut off are safe to send again, and are.
    expect((await Promise.all(reads)).map(({ status }) => status)).toEqual(Array(128).fill(200));
    expect(vendor.seen).toHaveLength(257);
  });

  test('after the send: the outcome is unknown, and the call is never sent again', async () => {
    holdAnswers(vendor);
    const call = () => gateway.call(key, 'shop.createRefund', refund(), { 'idempotency-key': 'after' });
    const calling = call();
    await eventually(() => expect(refunds()).toHaveLength(1));
    vendor.respond = Vendor.echo;
    await kill('dispatch');

    const answered = await calling;
    expect(answered.body).toMatchObject({
      error: { code: 'outcome_unknown', retryable: false },
      receipt: { outcome: 'unknown' },
    });
    expect(await endingsOf(answered)).toMatchObject([{ outcome: 'unknown', sentAt: expect.any(String) }]);
    expect((await call()).body.receipt).toEqual(answered.body.receipt);
    expect(refunds()).toHaveLength(1);
  });

  test('between the fence and the first byte: the outcome is unknown, since nobody can vouch for it', async () => {
    const sockets = [];
    const silent = createServer((socket) => sockets.push(socket.on('error', () => undefined))).listen(
      0,
      '127.0.0.1',
    );
    await once(silent, 'listening');
    try {
      // The TLS handshake never ends, so the request is never written.
      await gateway.admin('PUT', '', { files: shopFiles(`https://127.0.0.1:${silent.address().port}`) });
      const calling = gateway.call(key, 'shop.createRefund', refund());
      await eventually(() => expect(sockets).toHaveLength(1));
      await kill('dispatch');
      expect((await calling).body.receipt.outcome).toBe('unknown');
      expect(sockets).toHaveLength(1);
    } finally {
      for (const socket of sockets) socket.destroy();
      silent.close();
      await gateway.admin('PUT', '', { files: shopFiles(vendor.url) });
    }
  });
});

test.each(['policy', 'dispatch', 'receipts'])(
  'kill -9 of %s under load: no effect twice, and one receipt for each call',
  async (service) => {
    let killing;
    let recovered = false;
    vendor.respond = (request, response) => {
      if (vendor.seen.length === 40) killing = kill(service).then(() => (recovered = true));
      Vendor.echo(request, response);
    };
    const answers = new Map();
    const caller = async (name) => {
      for (let n = 0; n < 200 && !recovered; n++)
        answers.set(`${name}-${n}`, await gateway.call(key, 'shop.createRefund', refund(1, `${name}-${n}`)));
    };
    await Promise.all(Array.from({ length: 16 }, (_, name) => caller(name)));
    await killing;

    const effects = refunds().map(({ body }) => JSON.parse(body).note);
    expect(new Set(effects).size).toBe(effects.length);
    const entries = await gateway.entries();
    for (const [note, { body }] of answers) {
      expect(entries.filter(({ receiptId }) => receiptId === body.receipt.id)).toMatchObject([
        { outcome: body.receipt.outcome },
      ]);
      if (service !== 'dispatch' || body.receipt.outcome !== 'unknown')
        expect([body.receipt.outcome, effects.includes(note)]).toEqual(['succeeded', true]);
    }
  },
);
