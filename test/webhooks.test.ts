import {
  databases,
  eventually,
  Fleet,
  signGitHub,
  signStandard,
  signStripe,
  signTwilioForm,
  signTwilioJson,
  testLink,
  Vendor,
} from '#libs/testkit';
import { ORDER } from './support/fleet.js';
import { SHOP_TOKEN, shopFiles } from './support/shop.js';

const SECRET = 'whsec_Q0FOQVJZLXNpZ25pbmcta2V5LTAxMjM0';
const PUBLIC_URL = 'https://gateway.example/v1/webhooks/acme/twilio';
const SCHEMES = ['github', 'twilio', 'standard'];

let vendor, fleet, link, key;

function files() {
  const others = [
    ...SCHEMES.map((scheme) => [scheme, `{ scheme: ${scheme}, secret: HOOK, url: "${PUBLIC_URL}" }`]),
    ['unset', '{ scheme: stripe, secret: UNSET }'],
    ['silent'],
  ].map(
    ([name, webhook]) =>
      `  ${name}: { target: open_api, base_url: "${vendor.url}", spec: shop.json, allow_private: true${webhook ? `, webhook: ${webhook}` : ''} }`,
  );
  return shopFiles(vendor.url, {
    connection: ['webhook: { scheme: stripe, secret: HOOK }', ...others].join('\n'),
  });
}

beforeAll(async () => {
  vendor = await Vendor.start();
  fleet = await Fleet.start({
    DATABASE_URL: await databases[0].create(),
    COUNTERFOIL_WEBHOOKS_PER_SECOND: '10',
    COUNTERFOIL_BACKLOG_AGE_MS_MAX: '600000',
  });
  link = await testLink({ prefix: fleet.prefix });
  expect((await fleet.admin('PUT', '', { files: files() })).status).toBe(200);
  await fleet.admin('PUT', '/secrets/SHOP_TOKEN', { value: SHOP_TOKEN });
  await fleet.admin('PUT', '/secrets/HOOK', { value: SECRET });
  ({ key } = await fleet.createKey('support'));
  expect((await fleet.call(key, 'shop.getOrder', ORDER)).status).toBe(200);
}, 120_000);

afterAll(async () => {
  await fleet?.stop();
  link?.close();
  await vendor?.stop();
});

const entriesOf = async (stream) =>
  (await link.run((redis) => redis.xrange(link.keys.stream(0, stream), '-', '+'))).map(([, fields]) =>
    JSON.parse(fields[1]),
  );

it(
  'makes each signed event durable before it answers, and no other',
  () =>
    // With receipts away, what dispatch reports stays on the stream.
    fleet.without('receipts', async () => {
      const events = async () => (await entriesOf('outcomes')).filter(({ kind }) => kind === 'vendor_event');
      const text = '{"id":"evt_1","created":1700000000,"n":9007199254740993}';
      const leaky = { id: SECRET, key: SECRET.slice(6), seen: `Bearer ${SHOP_TOKEN}` };
      const digest = expect.stringMatching(/^sha256:/);
      const cases = [
        ['shop', signStripe(SECRET, text), { eventId: 'evt_1', occurredAt: 1_700_000_000_000, body: text }],
        ['github', signGitHub(SECRET, text), { eventId: digest, body: text }],
        ['standard', signStandard(SECRET, text, { id: 'msg_1' }), { eventId: 'msg_1', body: text }],
        ['twilio', signTwilioJson(SECRET, PUBLIC_URL, text), { eventId: digest, body: text }],
        [
          'twilio',
          signTwilioForm(SECRET, `${PUBLIC_URL}?a=%2F`, { To: '+1' }),
          { eventId: digest, body: '{"To":"+1"}' },
        ],
        [
          'shop',
          signStripe(SECRET, leaky),
          {
            eventId: '[redacted]',
            body: '{"id":"[redacted]","key":"[redacted]","seen":"Bearer [redacted]"}',
          },
        ],
      ];
      for (const [connection, signed, event] of cases) {
        expect((await fleet.webhook(connection, signed)).status).toBe(204);
        expect((await events()).at(-1)).toMatchObject({ workspace: 'acme', connection, ...event });
        expect((await fleet.webhook(connection, { ...signed, body: `${signed.body} ` })).status).toBe(401);
      }
      const stale = await fleet.webhook('shop', signStripe(SECRET, text, { at: Date.now() - 600_000 }));
      expect([stale.status, stale.text]).toEqual([401, expect.stringContaining('five minutes')]);
      expect((await fleet.webhook('shop', signStripe(SECRET, 'not JSON'))).status).toBe(400);
      expect(await events()).toHaveLength(cases.length);
      expect(fleet.logs).not.toContain(SECRET.slice(6));
    }),
  120_000,
);

it('answers what does not exist as it answers a bad signature', async () => {
  const signed = signStripe(SECRET, {});
  const bad = await fleet.webhook('shop', signStripe('whsec_other', {}));
  expect(bad.status).toBe(401);
  for (const [connection, workspace] of [['nope'], ['silent'], ['unset'], ['shop', 'nobody']]) {
    const { status, text } = await fleet.webhook(connection, signed, workspace);
    expect({ status, text }).toEqual({ status: bad.status, text: bad.text });
  }
  await eventually(() => expect(fleet.logs).toContain('a webhook was refused: secret UNSET is not set'));
  expect((await fleet.webhook('shop', signed, '%7Bp1%7D')).status).toBe(404);
});

it('takes a body of 1 MiB and no more', async () => {
  const ofSize = (bytes) => signStandard(SECRET, 'x'.repeat(bytes - 2).replace(/.*/, '"$&"'));
  const over = await fleet.webhook('standard', ofSize(2 ** 20 + 1));
  expect([over.status, over.body.error.message]).toEqual([413, 'The body is over the limit of 1 MiB.']);
  expect((await fleet.webhook('standard', ofSize(2 ** 20))).status).toBe(204);
});

it('turns a flood away, while tool calls and other vendors go on', async () => {
  const flood = await Promise.all(
    Array.from({ length: 150 }, (_, n) => fleet.webhook(`guess${n}`, signStripe('x', {}))),
  );
  expect(new Set(flood.map(({ status }) => status))).toEqual(new Set([401, 429]));
  expect(flood.find(({ status }) => status === 429).headers.get('retry-after')).toBe('1');
  expect((await fleet.webhook('github', signGitHub(SECRET, {}))).status).toBe(204);
  expect((await fleet.call(key, 'shop.getOrder', ORDER)).status).toBe(200);
}, 60_000);

it('gives 503 while dispatch is away, stops queueing, and recovers', async () => {
  const signed = signStripe(SECRET, { id: 'evt_2' });
  await fleet.without('dispatch', async () => {
    const first = await fleet.webhook('shop', {
      ...signed,
      headers: { ...signed.headers, cookie: 'CANARY' },
    });
    expect([first.status, first.body.error.code]).toEqual([503, 'not_ready']);
    const queued = await entriesOf('inbound');
    expect(Object.keys(queued.at(-1).headers)).toEqual(['stripe-signature']);
    for (const workspace of ['acme', 'nobody'])
      expect((await fleet.webhook('shop', signed, workspace)).body.error.code).toBe('overloaded');
    expect(await entriesOf('inbound')).toEqual(queued);
  });
  await eventually(async () => expect((await fleet.webhook('shop', signed)).status).toBe(204));
}, 120_000);
