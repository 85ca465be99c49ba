import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { databases, eventually, Gateway, testLink, Vendor } from '#libs/testkit';
import { holdAnswers } from './support/fleet.js';
import { fateOf, keysOf, REFUNDS, tillFiles, withTill } from './support/limits.js';
import { dumpSql } from './support/stores.js';

const DAY_MS = 86_400_000;
let vendor, gateway, keys, link, database;
const using = (settings, work) => () => withTill({ gateway, vendor, keys }, settings, work);
const redisKeys = (pattern) => link.run((redis) => redis.keys(`${gateway.prefix}:*:${pattern}`));

beforeAll(async () => {
  vendor = await Vendor.start();
  database = await databases[0].create();
  gateway = await Gateway.start({ files: tillFiles('till', vendor.url), env: { DATABASE_URL: database } });
  keys = await keysOf(gateway);
  link = await testLink({ prefix: gateway.prefix });
}, 120_000);
afterAll(async () => {
  link?.close();
  await Promise.all([gateway?.stop(), vendor.stop()]);
});

describe('a limit', () => {
  const daily = (max, more = {}) => ({ limits: [{ ...REFUNDS, max, ...more }] });

  it(
    'adds up all agents to exactly its max, and says what is left and when it resets',
    using(daily(100), async ({ name, call, fate }) => {
      expect(await fate({ amount: 60 })).toBe('succeeded');
      const refused = await call({ amount: 41 }, { agent: 'bob' });
      const resetsAt = `${new Date(Date.now() + DAY_MS).toISOString().slice(0, 10)}T00:00:00.000Z`;
      expect([refused.status, refused.body.error]).toEqual([
        429,
        {
          code: 'limit_exceeded',
          message: `This call would pass the limit on ${name}.refund: 100 in all of args.body.amount each day, per workspace. 40 is left, and it resets at ${resetsAt}. No approval lifts a limit, so tell the user.`,
          retryable: false,
          max: 100,
          remaining: 40,
          resetsAt,
        },
      ]);
      expect((await gateway.admin('GET', `/receipts/${refused.body.receipt.id}`)).body).toMatchObject({
        outcome: 'denied',
        errorCode: 'limit_exceeded',
      });
      expect(await fate({ amount: 40 }, { agent: 'bob' })).toBe('succeeded');
      expect(await fate({ amount: 0.00001 })).toBe('limit_exceeded');
      expect(await fate({ amount: 500 }, { tool: 'credit' })).toBe('succeeded');
      expect(vendor.seen).toHaveLength(3);
    }),
  );

  it(
    'counts calls for each agent, over all the tools of a glob',
    using({ limits: [{ tool: '*', max: 2, window: 'hour', per: 'agent' }] }, async ({ call, fate }) => {
      expect([await fate({}), await fate({}, { tool: 'credit' })]).toEqual(['succeeded', 'succeeded']);
      const { message, resetsAt } = (await call({})).body.error;
      expect(message).toContain('2 calls each hour, per agent. 0 is left');
      expect(Date.parse(resetsAt)).toBe(new Date().setUTCMinutes(60, 0, 0));
      expect(await fate({}, { agent: 'bob' })).toBe('succeeded');
    }),
  );

  it(
    'keeps one total for a customer, however its id is spelt',
    using(daily(100, { per: 'args.body.customer' }), async ({ fate, left }) => {
      const spellings = ['7', '7.0', '70e-1', '"7"', '"7.00"', '"007"', '" 7\\n"', '"+7"', '"\\u0037"'];
      for (const customer of spellings)
        expect(await fate(`{"amount":10,"customer":${customer}}`)).toBe('succeeded');
      expect([await left({ customer: 7 }), await left({ customer: 70 })]).toEqual([10, 100]);
      for (const customer of [undefined, null, '', ' ', [], {}])
        expect(await fate({ amount: 1, customer })).toBe('invalid_arguments');
    }),
  );

  it(
    'reads computed amounts and keys',
    using(
      daily(100, {
        sum: 'double(args.body.amount) * double(args.body.quantity)',
        per: 'args.body.customer.lowerAscii()',
      }),
      async ({ fate, left }) => {
        expect(await fate({ amount: 2.5, quantity: 3, customer: 'Eve@Shop.example' })).toBe('succeeded');
        expect(await left({ quantity: 1, customer: 'eve@shop.example' })).toBe(92.5);
      },
    ),
  );

  it(
    'adds decimals exactly, as numbers or as text',
    using(daily(0.3), async ({ fate, left }) => {
      for (const amount of ['0.1', '"0.10"', '1e-1'])
        expect(await fate(`{"amount":${amount}}`)).toBe('succeeded');
      expect([await left(), await fate({ amount: 0 })]).toEqual([0, 'succeeded']);
    }),
  );

  it(
    'refuses an amount that it cannot count, and any huge one',
    using(daily(100), async ({ call, left }) => {
      const errorOf = async (amount) => (await call(amount ? `{"amount":${amount}}` : '{}')).body.error;
      for (const amount of [
        '',
        'null',
        '-1',
        '-0.00001',
        '"-1"',
        '""',
        '"all"',
        '"1,000"',
        '"0x10"',
        'true',
        '[1]',
      ])
        expect([amount, await errorOf(amount)]).toMatchObject([
          amount,
          { code: 'invalid_arguments', message: expect.stringContaining('adds up args.body.amount') },
        ]);
      for (const amount of ['101', '9007199254740993', '18446744073709551615', '"1e300"'])
        expect([amount, await errorOf(amount)]).toMatchObject([
          amount,
          { code: 'limit_exceeded', message: expect.stringContaining('waiting will not help') },
        ]);
      expect((await errorOf('1e30')).message).toContain('cannot be represented exactly');
      expect([await left(), vendor.seen]).toEqual([100, []]);
    }),
  );

  it.each([false, true])(
    'keeps what may have happened, and gives back what did not (destructive: %s)',
    (destructive) =>
      using({ ...daily(100), refund: { destructive } }, async ({ apply, call, left }) => {
        const after = async (answer) => [
          (await call({ amount: 10, answer })).body.receipt.outcome,
          await left(),
        ];
        expect(await after(500)).toEqual(['unknown', 90]);
        expect(await after(422)).toEqual(['failed', 90]);
        expect(await after('cut')).toEqual(['unknown', 80]);
        expect(await after(429)).toEqual(['failed', 80]);
        await apply({
          ...daily(100),
          refund: { destructive },
          connection: { auth: { scheme: 'bearer', secret: 'UNSET' } },
        });
        expect(await after(200)).toEqual(['not_sent', 80]);
      })(),
  );

  it(
    'counts a call while it is in flight',
    using(daily(100), async ({ fate, left }) => {
      const release = holdAnswers(vendor);
      const calling = fate({ amount: 70, answer: 422 });
      await eventually(() => expect(vendor.seen).toHaveLength(1));
      expect(await left()).toBe(30);
      release();
      expect([await calling, await left()]).toEqual(['vendor_error', 100]);
    }),
  );

  it(
    'leaves nothing in Redis for customers whom the vendor refused',
    using(daily(100, { per: 'args.body.customer' }), async ({ fate }) => {
      const before = await redisKeys('total:*');
      expect(await fate({ amount: 1, customer: 'nobody', answer: 404 })).toBe('vendor_error');
      expect(await redisKeys('total:*')).toHaveLength(before.length);
    }),
  );

  it(
    'takes from all its totals or from none, and names the one that resets last',
    using(
      {
        limits: [
          { ...REFUNDS, max: 50, window: 'hour' },
          { ...REFUNDS, max: 900, window: 'month' },
          { ...REFUNDS, max: 80, window: 'month' },
        ],
      },
      async ({ call, fate }) => {
        expect(await fate({ amount: 30 })).toBe('succeeded');
        expect((await call({ amount: 21 })).body.error).toMatchObject({ max: 50, remaining: 20 });
        const now = new Date();
        expect((await call({ amount: 51 })).body.error).toMatchObject({
          max: 80,
          remaining: 50,
          resetsAt: new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + 1)).toISOString(),
        });
      },
    ),
  );

  it(
    'keeps its total when max changes, and starts a new one when anything else does',
    using(daily(100), async ({ apply, fate, left }) => {
      expect(await fate({ amount: 60 })).toBe('succeeded');
      await apply(daily(50));
      expect([await left(), await fate({ amount: 1 })]).toEqual([0, 'limit_exceeded']);
      await apply(daily(200, { per: 'agent' }));
      expect(await left()).toBe(200);
      await apply(daily(200));
      expect(await left()).toBe(140);
    }),
  );

  it(
    'does not count a replay, nor refuse one when it is used up',
    using(daily(100), async ({ name, call, fate, left }) => {
      const first = await call({ amount: 60 }, { key: name });
      expect((await call({ amount: 60 }, { key: name })).body).toEqual(first.body);
      expect([await left(), vendor.seen.length]).toEqual([40, 1]);
      // A refusal is replayed under its key too, and was given back once.
      const refused = () => fate({ amount: 30, answer: 422 }, { key: `${name}-refused` });
      expect([await refused(), await refused(), await left()]).toEqual(['vendor_error', 'vendor_error', 40]);
    }),
  );
});

describe('dedupe', () => {
  const byOrder = (window = '10m') => ({
    limits: [{ ...REFUNDS, max: 100 }],
    refund: { dedupe: { by: 'args.body.order', window } },
  });
  const REFUND = { order: 7, amount: 10 };

  it(
    'stops a stock MCP client from refunding twice after a timeout',
    using({ ...byOrder(), connection: { timeout: '2s' } }, async ({ name, left }) => {
      const client = new Client({ name: 'stock', version: '1' });
      const requestInit = { headers: { authorization: `Bearer ${keys.ann}` } };
      await client.connect(new StreamableHTTPClientTransport(new URL('/mcp', gateway.url), { requestInit }));
      const refund = () =>
        client.callTool({ name: `${name}__refund`, arguments: { body: { ...REFUND, answer: 'never' } } });
      const [first, again] = [await refund(), await refund()];
      await client.close();
      expect(first._meta['counterfoil/receipt'].outcome).toBe('unknown');
      expect(again).toMatchObject({ isError: true, _meta: { ...first._meta, 'counterfoil/replayed': true } });
      expect(again.content).toEqual([
        ...first.content,
        { type: 'text', text: expect.stringContaining('not sent again') },
      ]);
      await eventually(() => expect(vendor.seen).toHaveLength(1));
      expect(await left({ order: 8 })).toBe(90);
    }),
  );

  it(
    'gives racing twins one effect and one receipt',
    using(byOrder(), async ({ call, left }) => {
      const release = holdAnswers(vendor);
      const racing = Array.from({ length: 20 }, () => call(REFUND));
      await eventually(async () => {
        const [twins] = await redisKeys('dedupe:*:twins');
        expect(await link.run((redis) => redis.hlen(twins))).toBe(19);
      });
      release();
      const answers = await Promise.all(racing);
      expect(new Set(answers.map(({ text }) => text)).size).toBe(1);
      expect(answers.filter(({ headers }) => headers.has('idempotent-replayed'))).toHaveLength(19);
      expect([fateOf(answers[0]), vendor.seen.length, await left({ order: 8 })]).toEqual([
        'succeeded',
        1,
        90,
      ]);
    }),
  );

  it(
    'refuses other arguments and other agents, and names the receipt to its own agent only',
    using(byOrder(), async ({ call, fate }) => {
      const { id } = (await call(REFUND)).body.receipt;
      for (const body of [
        { ...REFUND, amount: 11 },
        { ...REFUND, order: '007' },
      ])
        expect(await call(body)).toMatchObject({
          status: 409,
          body: { error: { code: 'idempotency_conflict', firstReceiptId: id } },
        });
      const other = await call(REFUND, { agent: 'bob' });
      expect(other.body.error.message).toContain('by another agent');
      expect(other.text).not.toContain(id);
      expect((await call({ amount: 10, order: 7 })).body.receipt.id).toBe(id);
      expect([await fate({ amount: 10 }), await fate({ ...REFUND, order: 8 })]).toEqual([
        'invalid_arguments',
        'succeeded',
      ]);
      expect(vendor.seen).toHaveLength(2);
    }),
  );

  it(
    'lets a call be put right once the vendor or a limit has refused it',
    using(byOrder(), async ({ fate }) => {
      expect(await fate({ ...REFUND, answer: 422 })).toBe('vendor_error');
      expect(await fate({ ...REFUND, amount: 101 })).toBe('limit_exceeded');
      expect([await fate(REFUND), vendor.seen.length]).toEqual(['succeeded', 2]);
    }),
  );

  it(
    'leaves a call with an idempotency key to that key',
    using(byOrder(), async ({ name, fate }) => {
      for (const key of [`${name}-a`, undefined, `${name}-b`])
        expect(await fate(REFUND, { key })).toBe('succeeded');
      expect(vendor.seen).toHaveLength(3);
    }),
  );

  it(
    'runs the call anew after the window',
    using(byOrder('1s'), async ({ call }) => {
      const startedAt = performance.now();
      const { id } = (await call(REFUND)).body.receipt;
      await eventually(async () => expect((await call(REFUND)).body.receipt.id).not.toBe(id));
      expect(performance.now() - startedAt).toBeGreaterThan(990);
      expect(vendor.seen).toHaveLength(2);
    }),
  );

  it(
    'keeps the result for the whole of a long window',
    using(byOrder('30d'), async ({ call }) => {
      const { id } = (await call(REFUND)).body.receipt;
      const { results } = await dumpSql(database);
      expect(results.find((row) => row.receipt_id === id).expires_at).toBeGreaterThan(
        Date.now() + 30 * DAY_MS,
      );
    }),
  );
});
