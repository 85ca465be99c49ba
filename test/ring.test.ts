import { createHash } from 'node:crypto';
import { eventually, Gateway, Vendor } from '#libs/testkit';
import { holdAnswers, ORDER, refund } from './support/fleet.js';
import { SHOP_TOKEN, shopFiles } from './support/shop.js';

const AGENTS = `
  nobody: { groups: [support], tools: [] }
  outsider: { groups: [], tools: ["shop.*"] }
  browser: { groups: [support], tools: ["shop.*"], visible_when: "tool.read_only" }
  broken: { groups: [support], tools: ["shop.*"], visible_when: "agent.groups[5] == 'x'" }
  hasty: { groups: [support], tools: ["shop.*"], requests_per_minute: 3 }
  rash: { groups: [support], tools: ["shop.*"], requests_per_minute: 2 }`;

let vendor, gateway, key, keyId;
const files = (options = {}) => shopFiles(vendor.url, { agents: AGENTS, ...options });
const keyOf = async (agent) => (await gateway.createKey(agent)).key;
const receiptOf = async ({ body }, asKey = key) =>
  (await gateway.edge(asKey, 'GET', `/v1/receipts/${body.receipt.id}`)).body;
const keyed = (name) => ({ 'idempotency-key': name });

beforeAll(async () => {
  vendor = await Vendor.start();
  gateway = await Gateway.start({ files: files(), env: { SHOP_TOKEN } });
  ({ key, id: keyId } = await gateway.createKey('support'));
});
afterAll(() => Promise.all([gateway?.stop(), vendor.stop()]));
beforeEach(() => vendor.reset());

describe('a receipt', () => {
  test('is in the ledger by the time the caller has its answer, and says who did what', async () => {
    const traceparent = '00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01';
    const answered = await gateway.call(key, 'shop.createRefund', refund(), { traceparent });
    expect(vendor.seen).toMatchObject([
      { method: 'POST', url: '/refunds', headers: { authorization: `Bearer ${SHOP_TOKEN}` } },
    ]);
    expect(await gateway.entries()).toContainEqual(
      expect.objectContaining({ receiptId: answered.body.receipt.id, outcome: 'succeeded' }),
    );
    const time = expect.stringMatching(/^\d{4}-.*Z$/);
    expect(await receiptOf(answered)).toMatchObject({
      agent: 'support',
      keyId,
      tool: 'shop.createRefund',
      tier: 'native',
      snapshotVersion: 1,
      policies: ['support-uses-shop'],
      vendorStatus: 200,
      vendorRequestId: 'vendor-request',
      traceId: '4bf92f3577b34da6a3ce929d0e0e4736',
      receivedAt: time,
      decidedAt: time,
      sentAt: time,
      endedAt: time,
      outcome: 'succeeded',
      trust: 'gateway_observed',
    });
  });

  test('is not verified by a 2xx alone', async () => {
    expect((await gateway.call(key, 'shop.createRefund', refund())).body.receipt.verification).toBe(
      'unverified',
    );
  });

  test('holds a salted digest of the arguments, which the admin can open', async () => {
    const args = refund(7, 'a private remark');
    const [first, second] = [
      await receiptOf(await gateway.call(key, 'shop.createRefund', args)),
      await receiptOf(await gateway.call(key, 'shop.createRefund', args)),
    ];
    expect(first.argumentsDigest).not.toBe(second.argumentsDigest);
    expect(JSON.stringify(await gateway.entries())).not.toContain('private remark');
    const { body } = await gateway.admin('GET', `/receipts/${first.id}/arguments`);
    expect(JSON.parse(body.arguments)).toEqual(args);
    expect(first.argumentsDigest).toBe(
      `sha256:${createHash('sha256').update(Buffer.from(body.salt, 'base64')).update(body.arguments).digest('hex')}`,
    );
  });

  test('can be read only by its own agent', async () => {
    const answered = await gateway.call(key, 'shop.getOrder', ORDER);
    expect((await receiptOf(answered, await keyOf('reader'))).error.code).toBe('not_found');
  });

  test('of a destructive call has its intent committed before the vendor hears of it', async () => {
    const release = holdAnswers(vendor);
    const calling = gateway.call(key, 'shop.deleteOrder', ORDER);
    await eventually(() => expect(vendor.seen).toHaveLength(1));
    const intent = (await gateway.entries()).at(-1);
    release();
    expect(intent).toMatchObject({
      kind: 'intent',
      tool: 'shop.deleteOrder',
      receiptId: (await calling).body.receipt.id,
    });
  });

  test('is written exactly once for every call, refusals included', async () => {
    const before = (await gateway.entries()).length;
    const kinds = [
      ['shop.getOrder', ORDER],
      ['shop.createRefund', refund(9000)],
      ['shop.createRefund', {}],
      ['shop.nothing', {}],
      ['shop.deleteOrder', ORDER],
    ];
    const answers = await Promise.all(
      Array.from({ length: 100 }, (_, n) => gateway.call(key, ...kinds[n % kinds.length])),
    );
    const endings = (await gateway.entries()).slice(before).filter(({ kind }) => kind === 'outcome');
    expect(endings.map(({ receiptId, outcome }) => `${receiptId} ${outcome}`).sort()).toEqual(
      answers.map(({ body }) => `${body.receipt.id} ${body.receipt.outcome}`).sort(),
    );
    expect(vendor.seen).toHaveLength(40);
  });
});

describe('policy', () => {
  afterEach(() => gateway.admin('PUT', '', { files: files() }));

  test('denies with the deciding policy named, and nothing is sent', async () => {
    const answered = await gateway.call(key, 'shop.createRefund', refund(5001));
    expect(answered).toMatchObject({
      status: 403,
      body: { error: { code: 'policy_denied', retryable: false }, receipt: { outcome: 'denied' } },
    });
    expect((await receiptOf(answered)).policies).toEqual(['no-large-refunds']);
    expect((await gateway.call(await keyOf('outsider'), 'shop.getOrder', ORDER)).body.error.code).toBe(
      'policy_denied',
    );
    expect(vendor.seen).toEqual([]);
  });

  test('denies when a forbid cannot be evaluated', async () => {
    const overflow =
      'forbid (principal, action == Action::"shop.createRefund", resource) when { context.args.body.amount * 9223372036854775807 < 0 };';
    expect(
      (await gateway.admin('PUT', '', { files: { ...files(), 'policies/more.cedar': overflow } })).status,
    ).toBe(200);
    expect((await gateway.call(key, 'shop.createRefund', refund(1))).status).toBe(200);
    expect((await gateway.call(key, 'shop.createRefund', refund(2))).body.error.code).toBe('policy_denied');
  });

  test('holds from the very next call after an apply, and a bad apply changes nothing', async () => {
    for (let round = 0; round < 2; round++) {
      await gateway.admin('PUT', '', {
        files: { ...files(), 'policies/more.cedar': 'forbid (principal, action, resource);' },
      });
      expect((await gateway.call(key, 'shop.getOrder', ORDER)).status).toBe(403);
      await gateway.admin('PUT', '', { files: files() });
      expect((await gateway.call(key, 'shop.getOrder', ORDER)).status).toBe(200);
    }
    const { status, body } = await gateway.admin('PUT', '', {
      files: { ...files(), 'policies/more.cedar': '\nforbid (principal' },
    });
    expect([status, body.error.problems]).toMatchObject([422, [{ file: 'policies/more.cedar', line: 2 }]]);
    expect((await gateway.call(key, 'shop.getOrder', ORDER)).status).toBe(200);
  });

  test('never lets a test key into a prod workspace', async () => {
    await gateway.admin('PUT', '', { files: files({ env: 'test' }) });
    const testKey = await keyOf('support');
    expect(testKey).toMatch(/^cf_test_/);
    expect((await gateway.call(testKey, 'shop.getOrder', ORDER)).status).toBe(200);
    await gateway.admin('PUT', '', { files: files() });
    expect((await gateway.call(testKey, 'shop.getOrder', ORDER)).status).toBe(401);
  });
});

describe('a hidden tool', () => {
  test.each(['reader', 'nobody', 'browser', 'broken'])(
    'is, to %s, a name that was never there',
    async (agent) => {
      const asKey = await keyOf(agent);
      const seenOf = async (name) => {
        const answered = await gateway.call(asKey, name, { body: { amount: 'invalid too' } });
        const receipt = await receiptOf(answered, asKey);
        // Only what differs between any two calls is blanked.
        const blanks = {
          id: 0,
          requestId: 0,
          traceId: 0,
          argumentsDigest: 0,
          receivedAt: 0,
          decidedAt: 0,
          endedAt: 0,
          positions: 0,
        };
        return JSON.stringify([
          answered.status,
          answered.body.error,
          Object.keys(receipt),
          { ...receipt, ...blanks },
        ]).replaceAll(name, 'NAME');
      };
      expect(await seenOf('shop.createRefund')).toContain('unknown_tool');
      expect(await seenOf('shop.createRefund')).toBe(await seenOf('shop.createWidget'));
      expect(await seenOf('shop__createRefund')).toBe(await seenOf('shop__createWidget'));
      const listed = (await gateway.edge(asKey, 'GET', '/v1/tools')).body.tools.map(({ id }) => id);
      expect(listed).toEqual(['reader', 'browser'].includes(agent) ? ['shop.getOrder', 'get_receipt'] : []);
    },
  );
});

describe('what policy saw is what is sent', () => {
  const post = (body) =>
    gateway.edge(key, 'POST', '/v1/tools/shop.createRefund', `{"arguments":{"body":${body}}}`);

  test('numbers keep their digits, there and back', async () => {
    const body = '{"amount":1,"reference":4611686018427387905,"rate":0.10000000000000000555}';
    vendor.respond = (request, response) =>
      response.writeHead(200, { 'content-type': 'application/json' }).end(request.body);
    expect((await post(body)).text).toContain(`"result":${body}`);
    expect(vendor.seen[0].body).toBe(body);
  });

  test.each([
    '{"amount":1,"amount":9000}',
    '{"amount":1,"\\u0061mount":9000}',
    '{"amount":9e3}',
    '{"amount":9000.0}',
    '{"amount":"9000"}',
    '{"amount":18446744073709551617}',
    '{"__proto__":{"amount":1}}',
  ])('%s does not get past the limit on amounts', async (body) => {
    expect([400, 403]).toContain((await post(body)).status);
    expect(vendor.seen).toEqual([]);
  });
});

describe('an idempotency key', () => {
  test('replays the first result and receipt, whatever the order of the arguments or the name used', async () => {
    const first = await gateway.call(
      key,
      'shop.createRefund',
      { body: { amount: 1, note: 'n' } },
      keyed('replay'),
    );
    const again = await gateway.call(
      key,
      'shop__createRefund',
      { body: { note: 'n', amount: 1 } },
      keyed('replay'),
    );
    expect(again.text).toBe(first.text);
    expect(again.headers.get('idempotent-replayed')).toBe('true');
    expect(vendor.seen).toHaveLength(1);
    expect((await receiptOf(first)).replays).toBe(1);
  });

  test('makes concurrent twins wait for the one call', async () => {
    const release = holdAnswers(vendor);
    const twins = Array.from({ length: 30 }, () =>
      gateway.call(key, 'shop.createRefund', refund(), keyed('twins')),
    );
    await eventually(() => expect(vendor.seen).toHaveLength(1));
    // Waiting twins hold up nobody else.
    expect((await gateway.call(key, 'shop.nothing')).status).toBe(404);
    release();
    const answers = await Promise.all(twins);
    expect(new Set(answers.map(({ text }) => text)).size).toBe(1);
    expect([answers[0].status, vendor.seen.length]).toEqual([200, 1]);
  });

  test('conflicts with other arguments or another tool, and belongs to one agent', async () => {
    await gateway.call(key, 'shop.getOrder', ORDER, keyed('bound'));
    for (const [tool, args] of [
      ['shop.getOrder', { path: { id: 'o2' } }],
      ['shop.deleteOrder', ORDER],
    ]) {
      expect(await gateway.call(key, tool, args, keyed('bound'))).toMatchObject({
        status: 409,
        body: { error: { code: 'idempotency_conflict' } },
      });
    }
    expect(
      (await gateway.call(await keyOf('reader'), 'shop.getOrder', { path: { id: 'o2' } }, keyed('bound')))
        .status,
    ).toBe(200);
    expect(vendor.seen).toHaveLength(2);
  });

  test('is free again after a call that was denied or not sent', async () => {
    expect(
      (await gateway.call(key, 'shop.createRefund', refund(9000), keyed('freed'))).body.receipt.outcome,
    ).toBe('denied');
    await gateway.admin('DELETE', '/secrets/SHOP_TOKEN');
    expect((await gateway.call(key, 'shop.createRefund', refund(2), keyed('freed'))).body).toMatchObject({
      error: { code: 'secret_unavailable' },
      receipt: { outcome: 'not_sent' },
    });
    await gateway.admin('PUT', '/secrets/SHOP_TOKEN', { value: SHOP_TOKEN });
    expect(
      (await gateway.call(key, 'shop.createRefund', refund(3), keyed('freed'))).body.receipt.outcome,
    ).toBe('succeeded');
  });

  test('does not send again a call whose outcome is unknown', async () => {
    vendor.respond = (_request, response) => response.destroy();
    const first = await gateway.call(key, 'shop.createRefund', refund(), keyed('lost'));
    expect(first.body).toMatchObject({
      error: { code: 'outcome_unknown', retryable: false },
      receipt: { outcome: 'unknown' },
    });
    expect((await gateway.call(key, 'shop.createRefund', refund(), keyed('lost'))).text).toBe(first.text);
    expect(vendor.seen).toHaveLength(1);
  });

  test('replays only what policy still allows', async () => {
    await gateway.call(key, 'shop.getOrder', ORDER, keyed('withdrawn'));
    await gateway.admin('PUT', '', {
      files: { ...files(), 'policies/more.cedar': 'forbid (principal, action, resource);' },
    });
    const again = await gateway.call(key, 'shop.getOrder', ORDER, keyed('withdrawn'));
    await gateway.admin('PUT', '', { files: files() });
    expect(again.body.error.code).toBe('policy_denied');
  });
});

test('an agent past its rate is refused, and told when to come back', async () => {
  const hasty = await keyOf('hasty');
  const answers = await Promise.all(
    Array.from({ length: 8 }, () => gateway.call(hasty, 'shop.getOrder', ORDER)),
  );
  const refused = answers.filter(({ status }) => status === 429);
  expect([vendor.seen.length, refused.length]).toEqual([3, 5]);
  expect(refused[0].body).toMatchObject({
    error: { code: 'rate_limited', retryable: true },
    receipt: { outcome: 'denied' },
  });
  expect(Number(refused[0].headers.get('retry-after'))).toBeGreaterThan(0);
});

test('a denied call counts against the rate, a malformed one does not, and the rate comes before policy', async () => {
  const rash = await keyOf('rash');
  const answers = [];
  for (const amount of ['many', 5001, 1, 5001, 1, 'many'])
    answers.push(await gateway.call(rash, 'shop.createRefund', { body: { amount } }));
  expect(answers.map(({ body }) => body.error?.code)).toEqual([
    'invalid_arguments',
    'policy_denied',
    undefined,
    'rate_limited',
    'rate_limited',
    'invalid_arguments',
  ]);
  const entries = await gateway.entries();
  const policiesOf = ({ body }) => entries.find(({ receiptId }) => receiptId === body.receipt.id).policies;
  expect(answers.slice(1, 5).map((answer) => policiesOf(answer).length)).toEqual([1, 1, 0, 0]);
  expect(vendor.seen).toHaveLength(1);
});

test('usage is rolled up into SQL', async () => {
  const browser = await keyOf('browser');
  await Promise.all([1, 2, 3].map(() => gateway.call(browser, 'shop.getOrder', ORDER)));
  await eventually(async () => {
    const rows = (await gateway.admin('GET', '/usage')).body.usage.filter(
      ({ agent, name }) => agent === 'browser' && name === 'shop.getOrder',
    );
    expect(rows.reduce((sum, { calls }) => sum + calls, 0)).toBe(3);
  });
});

describe("the vendor's failures", () => {
  const answerWith = (status) =>
    (vendor.respond = (_request, response) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end('{"why":"no"}'));

  test.each([
    ['shop.createRefund', refund(), 402, 'failed'],
    ['shop.createRefund', refund(), 500, 'unknown'],
    ['shop.getOrder', ORDER, 500, 'failed'],
  ])('%s with %j answered %d is %s', async (tool, args, vendorStatus, outcome) => {
    answerWith(vendorStatus);
    expect((await gateway.call(key, tool, args)).body).toMatchObject({
      error: { code: 'vendor_error', vendorStatus, vendorBody: { why: 'no' } },
      receipt: { outcome },
    });
    expect(vendor.seen).toHaveLength(1);
  });

  test('open the breaker at the fifth in a row, which refusals of a request never do', async () => {
    answerWith(404);
    for (let n = 0; n < 8; n++) await gateway.call(key, 'shop.getOrder', ORDER);
    answerWith(503);
    for (let n = 0; n < 5; n++)
      expect((await gateway.call(key, 'shop.getOrder', ORDER)).body.error.code).toBe('vendor_error');
    expect((await gateway.call(key, 'shop.getOrder', ORDER)).body).toMatchObject({
      error: { code: 'breaker_open', retryable: true },
      receipt: { outcome: 'not_sent' },
    });
    // Each of the five was tried three times.
    expect(vendor.seen).toHaveLength(8 + 15);
  });
});
