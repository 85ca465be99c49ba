import fc from 'fast-check';
import { signGitHub, signStandard, signStripe, signTwilioForm, signTwilioJson } from '#libs/testkit';
import { checkWebhook, signStandardWebhook } from './index.js';

const NOW = 1_614_265_330_000;
const SECRET = 'whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw';
const URL = 'https://mycompany.com/myapp.php?foo=1&bar=2';

const check = (scheme, { headers, body, query = '' }, { secret = SECRET, url = URL } = {}) =>
  checkWebhook({ scheme, url }, secret, { headers, query, body: Buffer.from(body), receivedAt: NOW });
const withHeaders = (signed, headers) => ({ ...signed, headers: { ...signed.headers, ...headers } });

describe('published vectors', () => {
  it('Standard Webhooks, checked and signed', () => {
    const [id, body] = ['msg_p5jXN8AQM9LWM0D4loKWxJek', '{"test": 2432232314}'];
    const headers = {
      'webhook-id': id,
      'webhook-timestamp': '1614265330',
      'webhook-signature': 'v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=',
    };
    expect(check('standard', { headers, body })).toEqual({ kind: 'event', eventId: id, body });
    expect(signStandardWebhook(SECRET, { id, at: NOW + 999, body })).toEqual(headers);
  });

  it('GitHub, whose example is signed but is not JSON', () => {
    const headers = {
      'x-hub-signature-256': 'sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17',
    };
    const secret = "It's a Secret to Everybody";
    expect(check('github', { headers, body: 'Hello, World!' }, { secret }).kind).toBe('unreadable');
    expect(check('github', { headers, body: 'Hello, World?' }, { secret }).kind).toBe('bad_signature');
  });

  const call = {
    CallSid: 'CA1234567890ABCDE',
    Digits: '1234',
    From: '+14158675309',
    To: '+18005551212',
    Caller: '+14158675309',
  };
  const form = new URLSearchParams(call).toString();
  const digest = '&bodySHA256=0a1ff7634d9ab3b95db5c9a2dfe9416e41502b283a80c7cf19632632f96e6620';
  it.each([
    ['a form', 'RSOYDt4T1cUTdK1PDd93/VVr8B8=', form, call, '', URL],
    ['signed with the port', 'kvajT1Ptam85bY51eRf/AJRuM3w=', form, call, '', URL],
    [
      'signed without the port',
      'RSOYDt4T1cUTdK1PDd93/VVr8B8=',
      form,
      call,
      '',
      URL.replace('.com', '.com:1234'),
    ],
    [
      'repeated fields',
      'IK+Dwps556ElfBT0I3Rgjkr1wJU=',
      'Sid=CA123&SidAccount=AC123&Digits=5678&Digits=1234&Digits=1234',
      { Sid: 'CA123', SidAccount: 'AC123', Digits: ['1234', '5678'] },
      '',
      URL,
    ],
    [
      'JSON',
      'a9nBmqA0ju/hNViExpshrM61xv4=',
      '{"property": "value", "boolean": true}',
      { property: 'value', boolean: true },
      digest,
      URL,
    ],
  ])('Twilio: %s', (_name, signature, body, event, more, url) => {
    const posted = { headers: { 'x-twilio-signature': signature }, body, query: `foo=1&bar=2${more}` };
    expect(JSON.parse(check('twilio', posted, { secret: '12345', url }).body)).toEqual(event);
  });
});

const signers = [
  ['stripe', (secret, text, at = NOW) => signStripe(secret, text, { at })],
  ['standard', (secret, text, at = NOW) => signStandard(secret, text, { id: 'msg_1', at })],
  ['github', signGitHub],
  ['twilio', (secret, text) => signTwilioJson(secret, URL, text)],
];

describe.each(signers)('%s', (scheme, sign) => {
  const text = '{ "n": 9007199254740993, "rate": 1.50, "note": "żółw 🐢" }\r\n';

  it('gives the body digit for digit, less any BOM', () => {
    expect(check(scheme, sign(SECRET, text))).toMatchObject({ kind: 'event', body: text });
    expect(check(scheme, sign(SECRET, `\uFEFF${text}`))).toMatchObject({ kind: 'event', body: text });
  });

  it('refuses any changed byte', () => {
    const signed = sign(SECRET, text);
    for (const at of Buffer.from(text).keys()) {
      const body = Buffer.from(text);
      body[at] ^= 1;
      expect(check(scheme, { ...signed, body }).kind).toBe('bad_signature');
    }
  });

  it('refuses another secret, an empty one, and headers of any shape', () => {
    expect(check(scheme, sign(SECRET.replace('Mf', 'Mg'), text)).kind).toBe('bad_signature');
    expect(check(scheme, sign('', text), { secret: '' }).kind).toBe('bad_signature');
    const signed = sign(SECRET, text);
    const headers = fc.dictionary(
      fc.constantFrom(...Object.keys(signed.headers)),
      fc.string({ unit: 'binary' }),
    );
    fc.assert(
      fc.property(headers, (given) => check(scheme, { ...signed, headers: given }).kind === 'bad_signature'),
      { seed: 1 },
    );
  });

  it.each(['{', '', '['.repeat(100) + ']'.repeat(100), '{"a":1,"a":2}'])(
    'tells only a signer that %.12s is unreadable',
    (body) => {
      expect(check(scheme, sign(SECRET, body)).kind).toBe('unreadable');
      expect(check(scheme, { ...sign(SECRET, text), body }).kind).toBe('bad_signature');
    },
  );
});

describe.each(signers.slice(0, 2))('%s timestamps', (scheme, sign) => {
  it.each([
    [-301, 'stale'],
    [-300, 'event'],
    [300, 'event'],
    [301, 'stale'],
  ])('%i s from now is %s', (seconds, kind) => {
    expect(check(scheme, sign(SECRET, '{}', NOW + seconds * 1000)).kind).toBe(kind);
  });

  it('keeps the id across deliveries, and does not take their time for that of the event', () => {
    const first = check(scheme, sign(SECRET, '{}', NOW - 60_000));
    expect(first).toEqual(check(scheme, sign(SECRET, '{}')));
    expect(first).not.toHaveProperty('occurredAt');
  });
});

it("takes Stripe's id and time from the body, and any one of its signatures", () => {
  const signed = signStripe(SECRET, { id: 'evt_1', created: 1_600_000_000 }, { at: NOW });
  const header = signed.headers['stripe-signature'];
  expect(
    check(
      'stripe',
      withHeaders(signed, { 'stripe-signature': header.replace(',', `,v1=${'0'.repeat(64)},`) }),
    ),
  ).toMatchObject({ eventId: 'evt_1', occurredAt: 1_600_000_000_000 });
  expect(check('stripe', withHeaders(signed, { 'stripe-signature': header.replace('v1', 'v0') })).kind).toBe(
    'bad_signature',
  );
});

it('does not let a fresh timestamp revive an old signature', () => {
  const old = signStripe(SECRET, {}, { at: NOW - 3_600_000 });
  const [header, fresh] = [old.headers['stripe-signature'], `t=${NOW / 1000}`];
  expect(check('stripe', withHeaders(old, { 'stripe-signature': `${header},${fresh}` })).kind).toBe('stale');
  expect(check('stripe', withHeaders(old, { 'stripe-signature': `${fresh},${header}` })).kind).toBe(
    'bad_signature',
  );
});

it.each([
  { id: 'a\0b', created: 1e15 },
  { id: 7, created: 'soon' },
  { id: 'x'.repeat(256), created: -1 },
  [],
])('stands a digest in for an id that cannot be stored, and drops an impossible time (%#)', (event) => {
  expect(check('stripe', signStripe(SECRET, event, { at: NOW }))).toEqual({
    kind: 'event',
    eventId: expect.stringMatching(/^sha256:[0-9a-f]{64}$/),
    body: JSON.stringify(event),
  });
});

it('dates a Standard Webhook by its payload, and signs its id', () => {
  const signed = signStandard(SECRET, { timestamp: '2020-01-02T03:04:05.678901Z' }, { at: NOW });
  const rotating = withHeaders(signed, {
    'webhook-signature': `v1a,AAAA ${signed.headers['webhook-signature']}`,
  });
  expect(check('standard', rotating).occurredAt).toBe(Date.UTC(2020, 0, 2, 3, 4, 5, 678));
  expect(check('standard', withHeaders(signed, { 'webhook-id': 'msg_other' })).kind).toBe('bad_signature');
});

it('has nothing to do with a Standard Webhooks key that anyone could guess', () => {
  const secret = 'whsec_!!!';
  expect(check('standard', signStandard(secret, {}, { at: NOW }), { secret }).kind).toBe('bad_signature');
  expect(() => signStandardWebhook(secret, { id: 'a', at: NOW, body: '' })).toThrow('at least 16 bytes');
});

it("ignores GitHub's unsigned delivery id, and reads its form", () => {
  const idOf = (event) => check('github', signGitHub(SECRET, event)).eventId;
  expect(idOf({ a: 1 })).toBe(idOf({ a: 1 }));
  expect(idOf({ a: 1 })).not.toBe(idOf({ a: 2 }));
  const payload = '{"title":"a&b +1"}';
  expect(check('github', signGitHub(SECRET, new URLSearchParams({ payload }).toString())).body).toBe(payload);
});

it('gives a Twilio form one id and body however its fields are ordered or repeated', () => {
  const signed = signTwilioForm(SECRET, URL, { To: '+1', Body: 'a&b ż' });
  const event = check('twilio', signed);
  expect(event.body).toBe('{"Body":"a&b ż","To":"+1"}');
  expect(
    check('twilio', { ...signed, body: `${signed.body.split('&').reverse().join('&')}&To=%2B1` }),
  ).toEqual(event);
  for (const changed of [
    { body: `${signed.body}&x=1` },
    { query: 'foo=2' },
    { body: signed.body + '&To=%2B1'.repeat(1000) },
  ])
    expect(check('twilio', { ...signed, ...changed }).kind).toBe('bad_signature');
});
