import { databases, eventually, Gateway, runCli, signStripe, Vendor } from '#libs/testkit';
import {
  EFFECT_SECRETS,
  effectFiles,
  losingAnswer,
  receiptWhen,
  RefundDesk,
  send,
} from './support/effects.js';

describe.each(databases)('on $name', ({ create }) => {
  let vendor, desk, gateway, key;
  let events = 0;

  const call = async (tool, args, headers) => (await gateway.call(key, tool, args, headers)).body;
  const settled = (receipt, expected) => receiptWhen(gateway, receipt.id, expected);
  const receiptOf = async ({ id }) => (await gateway.edge(key, 'GET', `/v1/receipts/${id}`)).body;
  const eventFor = ({ body }, status, secondsOn = 0) => ({
    id: `evt_${++events}`,
    created: Math.floor(Date.now() / 1000) + secondsOn,
    data: { id: `re_${body.order_id}`, ...body, status },
  });
  async function post(event) {
    const { headers, body } = signStripe(EFFECT_SECRETS.HOOK_SECRET, event);
    const { status } = await fetch(`${gateway.url}/v1/webhooks/acme/shop`, { method: 'POST', headers, body });
    expect(status).toBeLessThan(300);
  }
  /** Returns once every earlier event has been judged, or very nearly: one for a fresh call has been. */
  async function drainEvents() {
    const args = desk.order();
    const { receipt } = await call('shop.announced', args);
    await post(eventFor(args, 'succeeded'));
    await settled(receipt, { verification: 'verified' });
  }

  beforeAll(async () => {
    vendor = await Vendor.start();
    desk = new RefundDesk(vendor);
    gateway = await Gateway.start({
      files: effectFiles(vendor.url),
      env: { ...EFFECT_SECRETS, DATABASE_URL: await create() },
    });
    ({ key } = await gateway.createKey('support'));
  });
  afterAll(() => Promise.all([gateway.stop(), vendor.stop()]));

  describe('the response', () => {
    it('never verifies by its status alone', async () => {
      expect((await call('shop.plain', desk.order())).receipt).toMatchObject({
        outcome: 'succeeded',
        verification: 'unverified',
      });
    });

    it.each([
      ['succeeded', 'verified'],
      ['failed', 'contradicted'],
      ['pending', 'unverified'],
      // The expressions fail on a missing field.
      [undefined, 'unverified'],
    ])('with status %s is %s in the answer itself', async (status, verification) => {
      const { receipt } = await call('shop.answered', desk.order({ status }));
      expect(receipt).toMatchObject({ outcome: 'succeeded', verification, trust: 'gateway_observed' });
    });

    it('is not judged when the vendor refuses', async () => {
      const args = desk.order({ write: (_r, _w, response) => send(response, 402, { status: 'succeeded' }) });
      expect((await call('shop.answered', args)).receipt).toMatchObject({
        outcome: 'failed',
        verification: 'unverified',
      });
    });
  });

  describe('a read-back', () => {
    it('goes on until the effect shows, with the credential, and is a ledger entry', async () => {
      const args = desk.order({ status: 'pending' });
      const { receipt } = await call('shop.readBack', args);
      expect(receipt).toMatchObject({ outcome: 'succeeded', verification: 'pending' });
      await eventually(() => expect(desk.requests('GET', args).length).toBeGreaterThan(1));
      expect((await receiptOf(receipt)).verification).toBe('pending');
      desk.madeFor(args)[0].status = 'succeeded';
      const evidence = {
        source: 'readback',
        finding: 'confirms',
        trust: 'gateway_observed',
        via: 'shop.getRefund',
      };
      await settled(receipt, { verification: 'verified', evidence: [evidence] });
      expect(desk.requests('GET', args)[0].headers.authorization).toBe(`Bearer ${EFFECT_SECRETS.SHOP_TOKEN}`);
      const entries = (await gateway.entries()).filter(({ receiptId }) => receiptId === receipt.id);
      expect(entries.map(({ kind }) => kind)).toEqual(['intent', 'outcome', 'evidence']);
      expect(JSON.stringify(entries)).not.toContain(args.body.order_id);
    });

    it('catches a vendor that answers 200 without doing the work', async () => {
      const args = desk.order({
        write: (_r, _w, response) =>
          send(response, 200, { id: `re_${args.body.order_id}`, status: 'succeeded' }),
      });
      const { receipt } = await call('shop.readBack', args);
      await settled(receipt, {
        outcome: 'succeeded',
        verification: 'contradicted',
        evidence: [{ vendorStatus: 404 }],
      });
      const found = await gateway.admin('GET', '/receipts?verification=contradicted');
      expect(found.body.receipts.map(({ id }) => id)).toContain(receipt.id);
    });

    it("takes nothing from the vendor's own trouble, and waits as it asks", async () => {
      const times = [];
      const args = desk.order({
        read: (response) =>
          times.push(Date.now()) === 1 && send(response, 503, { status: 'failed' }, { 'retry-after': '2' }),
      });
      await settled((await call('shop.readBack', args)).receipt, {
        verification: 'verified',
        evidence: [{ finding: 'confirms' }],
      });
      expect(times[1] - times[0]).toBeGreaterThanOrEqual(1990);
    });

    it('ends unverified at the deadline, and says why', async () => {
      const args = desk.order({ read: (response) => send(response, 200, { state: 'done' }) });
      const { receipt } = await call('shop.brief', args);
      const ended = await settled(receipt, {
        outcome: 'succeeded',
        verification: 'unverified',
        evidence: [],
      });
      expect(ended.unverifiedBecause).toMatch(
        /could not be evaluated|no check was answered in time|its time had passed/,
      );
    });

    it('ends at once if the response lacks what it needs', async () => {
      const args = desk.order({ write: (_r, _w, response) => send(response, 200, {}) });
      const { receipt } = await call('shop.readBack', args);
      await settled(receipt, {
        verification: 'unverified',
        unverifiedBecause: expect.stringContaining('arguments of the readback'),
      });
    });
  });

  describe('a webhook', () => {
    it("verifies on the vendor's signature, counts once, and can be contradicted later", async () => {
      const args = desk.order();
      const { receipt } = await call('shop.announced', args);
      expect(receipt.verification).toBe('pending');
      const event = eventFor(args, 'succeeded');
      await Promise.all([post(event), post(event), post(eventFor(args, 'pending'))]);
      await settled(receipt, { verification: 'verified', trust: 'vendor_signed' });
      await post(eventFor(args, 'failed', 5));
      await settled(receipt, {
        outcome: 'succeeded',
        verification: 'contradicted',
        evidence: [
          { finding: 'confirms', vendorId: expect.stringContaining(event.id) },
          { finding: 'contradicts' },
        ],
      });
    });

    it.each([
      ['failed', 'succeeded', 'contradicted'],
      ['succeeded', 'failed', 'verified'],
    ])(
      'that says %s, overtaking an older one that says %s, leaves the receipt %s',
      async (newer, older, verification) => {
        const args = desk.order();
        const { receipt } = await call('shop.announced', args);
        await post(eventFor(args, newer, 10));
        await settled(receipt, { verification });
        await post(eventFor(args, older));
        await settled(receipt, { verification, evidence: [{}, {}] });
      },
    );

    it('that contradicts a lost call early does not let the agent send it again', async () => {
      let writes = 0;
      const args = desk.order({
        async write(_request, _work, response) {
          writes++;
          await post(eventFor(args, 'failed'));
          await drainEvents();
          response.destroy();
        },
      });
      const { receipt } = await call('shop.announcedOnce', args);
      await settled(receipt, { verification: 'contradicted' });
      expect([(await call('shop.announcedOnce', args)).receipt.id, writes]).toEqual([receipt.id, 1]);
    });

    it("that comes before the call's own answer is kept for it", async () => {
      const args = desk.order({
        async write() {
          await post(eventFor(args, 'succeeded'));
          await drainEvents();
        },
      });
      await settled((await call('shop.announced', args)).receipt, {
        verification: 'verified',
        trust: 'vendor_signed',
      });
    });

    it('about an earlier refund of the same order does not speak for a later one', async () => {
      const args = desk.order();
      const event = eventFor(args, 'succeeded');
      const first = await call('shop.announced', args);
      await post(event);
      await settled(first.receipt, { verification: 'verified' });
      const { receipt } = await call('shop.announced', args);
      await Promise.all([post(event), post(eventFor(args, 'succeeded', -200))]);
      await drainEvents();
      expect(await receiptOf(receipt)).toMatchObject({ verification: 'pending', evidence: [] });
    });

    it('for another amount verifies nothing', async () => {
      const args = desk.order();
      const { receipt } = await call('shop.announced', args);
      await post(eventFor({ body: { ...args.body, amount: 99 } }, 'succeeded'));
      await drainEvents();
      expect((await receiptOf(receipt)).verification).toBe('pending');
    });
  });

  describe('an unknown outcome', () => {
    it.each([true, false])(
      "is resent with the same bytes under the vendor's key (first one worked: %s)",
      async (worked) => {
        const args = desk.order({ write: losingAnswer({ worked, times: 2 }) });
        const keyed = { 'idempotency-key': args.body.order_id };
        const { receipt } = await call('keyed.readBack', args, keyed);
        expect(receipt).toMatchObject({ outcome: 'unknown', verification: 'pending' });
        await settled(receipt, { outcome: 'succeeded', resent: true, verification: 'verified' });
        const [first, ...again] = desk.requests('POST', args);
        expect(first.headers['idempotency-key']).toBe(receipt.id);
        expect(again).toEqual([first, first]);
        expect(desk.madeFor(args)).toHaveLength(1);
        expect(await call('keyed.readBack', args, keyed)).toMatchObject({
          result: desk.madeFor(args)[0],
          receipt: { id: receipt.id },
        });
      },
    );

    it("leaves the vendor's key out of the agent's reach", async () => {
      const args = { ...desk.order(), header: { 'Idempotency-Key': 'mine' } };
      expect((await call('keyed.plain', args)).error.code).toBe('invalid_arguments');
    });

    it('is not settled by a refused resend, nor resent once the key is revoked', async () => {
      const own = await gateway.createKey('support');
      let writes = 0;
      const args = desk.order({
        async write(_request, _work, response) {
          if (++writes === 1) return response.destroy();
          await gateway.admin('DELETE', `/keys/${own.id}`);
          return send(response, 409, {});
        },
      });
      const { receipt } = (await gateway.call(own.key, 'keyed.plain', args)).body;
      const early = await gateway.admin('POST', `/receipts/${receipt.id}/resolve`, {
        outcome: 'failed',
        reason: 'not there',
      });
      expect(early).toMatchObject({ status: 409, text: expect.stringContaining('being sent again') });
      await settled(receipt, {
        outcome: 'unknown',
        verification: 'unverified',
        unverifiedBecause: expect.stringContaining('revoked'),
      });
      expect(writes).toBe(2);
    });

    it('is settled by a look-up that finds the effect, and a repeat is told so', async () => {
      const args = desk.order({ write: losingAnswer() });
      const keyed = { 'idempotency-key': args.body.order_id };
      const { receipt } = await call('shop.lookedUp', args, keyed);
      await settled(receipt, {
        outcome: 'succeeded',
        verification: 'verified',
        evidence: [{ source: 'lookup' }],
      });
      expect(await call('shop.lookedUp', args, keyed)).toMatchObject({
        result: expect.stringContaining('found to have succeeded'),
        receipt: { id: receipt.id, outcome: 'succeeded' },
      });
      expect(desk.requests('POST', args)).toHaveLength(1);
    });

    it('is settled by a webhook', async () => {
      const args = desk.order({ write: losingAnswer() });
      const { receipt } = await call('shop.announced', args);
      await post(eventFor(args, 'succeeded'));
      await settled(receipt, { outcome: 'succeeded', verification: 'verified', trust: 'vendor_signed' });
    });

    it('stays unknown when the look-up finds nothing, until an operator decides', async () => {
      const args = desk.order({ write: losingAnswer({ worked: false }) });
      const { receipt } = await call('shop.lookedUp', args);
      await settled(receipt, { outcome: 'unknown', verification: 'unverified', evidence: [] });
      const resolve = (outcome) =>
        runCli([
          'receipts',
          'resolve',
          receipt.id,
          outcome,
          '--reason',
          'Not in the dashboard',
          '--dir',
          gateway.folder,
        ]);
      expect(await resolve('failed')).toMatchObject({ code: 0 });
      expect(await receiptOf(receipt)).toMatchObject({
        outcome: 'failed',
        verification: 'unverified',
        trust: 'untrusted',
        resolution: { by: 'admin', reason: 'Not in the dashboard' },
      });
      expect(await resolve('failed')).toMatchObject({ code: 0 });
      expect((await resolve('succeeded')).stderr).toContain('already resolved this call as failed');
      expect(desk.requests('POST', args)).toHaveLength(1);
    });

    it('is the only kind that an operator can decide', async () => {
      const { receipt } = await call('shop.plain', desk.order());
      const answer = await gateway.admin('POST', `/receipts/${receipt.id}/resolve`, {
        outcome: 'failed',
        reason: 'x',
      });
      expect(answer.status).toBe(409);
      expect((await receiptOf(receipt)).outcome).toBe('succeeded');
    });
  });
});
