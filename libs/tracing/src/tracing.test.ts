import fc from 'fast-check';
import { Refusal } from '#libs/contracts';
import { capturedLog } from '#libs/testkit';
import { idsOf, newTraceparent, openTracer, spanning, traceparentIn } from './index.js';
import { collectorIn } from './open.js';
import { billed } from './spans.js';

const [TRACE, SPAN] = ['4bf92f3577b34da6a3ce929d0e0e4736', '00f067aa0ba902b7'];
const GOOD = `00-${TRACE}-${SPAN}-01`;

describe('a traceparent', () => {
  it.each([GOOD, `01-${TRACE}-${SPAN}-01`, `cc-${TRACE}-${SPAN}-01-what-a-later-version-adds`])(
    'is read from %s',
    (offered) => expect(traceparentIn(offered)).toBe(GOOD),
  );

  it.each([
    '',
    GOOD.toUpperCase(),
    `${GOOD}-more`,
    `${GOOD}\n`,
    `${GOOD}, ${GOOD}`,
    `ff-${TRACE}-${SPAN}-01`,
    `cc-${TRACE}-${SPAN}-01.more`,
    `00-${'0'.repeat(32)}-${SPAN}-01`,
    `00-${TRACE}-${'0'.repeat(16)}-01`,
    `00-${TRACE}-${SPAN}`,
    [[GOOD]],
    7,
  ])('is not read from %j', (offered) => expect(traceparentIn(offered)).toBeUndefined());

  it('is well formed or absent, however a good one is damaged', () => {
    const damaged = fc
      .tuple(fc.nat(55), fc.nat(3), fc.string({ unit: fc.constantFrom(...'0f-g \n'), maxLength: 3 }))
      .map(([at, cut, put]) => GOOD.slice(0, at) + put + GOOD.slice(at + cut));
    fc.assert(
      fc.property(damaged, (offered) => {
        expect(traceparentIn(offered) ?? GOOD).toMatch(/^00-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}$/);
      }),
      { seed: 9, numRuns: 2000 },
    );
  });

  it('that the gateway makes up is one that it would take', () => {
    const made = newTraceparent();
    expect(traceparentIn(made)).toBe(made);
  });
});

it('gives a log the ids of a message, and nothing else of it', () => {
  expect(idsOf({ traceparent: GOOD, receiptId: 'rcpt_1', arguments: '{}' })).toEqual({
    traceId: TRACE,
    receiptId: 'rcpt_1',
  });
  expect(idsOf({ id: 'att_1' })).toEqual({ attemptId: 'att_1' });
  expect(idsOf(undefined)).toEqual({});
});

describe('the collector', () => {
  const at = { OTEL_EXPORTER_OTLP_ENDPOINT: 'http://127.0.0.1:1' };

  it.each([
    [at, 'http://127.0.0.1:1/v1/traces', 'http/protobuf'],
    [
      { OTEL_EXPORTER_OTLP_ENDPOINT: ' http://127.0.0.1:1/otlp/ ' },
      'http://127.0.0.1:1/otlp/v1/traces',
      'http/protobuf',
    ],
    [
      { ...at, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: 'https://127.0.0.1:2/in' },
      'https://127.0.0.1:2/in',
      'http/protobuf',
    ],
    [
      { ...at, OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc', OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: 'http/json' },
      'http://127.0.0.1:1/v1/traces',
      'http/json',
    ],
  ])('is found in %j', (env, url, protocol) => expect(collectorIn(env)).toEqual({ url, protocol }));

  it.each([
    {},
    { OTEL_EXPORTER_OTLP_ENDPOINT: '' },
    { OTEL_TRACES_EXPORTER: 'otlp' },
    { ...at, OTEL_SDK_DISABLED: 'TRUE' },
    { ...at, OTEL_TRACES_EXPORTER: 'none' },
  ])('is none with %j', (env) => expect(collectorIn(env)).toBeUndefined());

  it.each([
    [{ OTEL_EXPORTER_OTLP_ENDPOINT: 'collector:4318' }, 'OTEL_EXPORTER_OTLP_ENDPOINT must be an http'],
    [{ OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: 'http://' }, 'OTEL_EXPORTER_OTLP_TRACES_ENDPOINT must be an http'],
    [{ ...at, OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' }, 'OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf'],
    [{ ...at, OTEL_TRACES_EXPORTER: 'zipkin' }, 'OTEL_TRACES_EXPORTER must be otlp'],
  ])('has its fault named in %j', (env, fault) => expect(collectorIn(env)).toContain(fault));
});

it.each([
  [new Error('quotes an argument'), 'internal'],
  [new Refusal('overloaded', 'quotes an argument'), 'overloaded'],
])('keeps only the code of %s', async (error, code) => {
  const ends = [];
  const span = { end: (attributes) => ends.push(attributes) };
  await expect(spanning(span, Promise.reject(error))).rejects.toBe(error);
  expect(ends).toEqual([{ 'error.type': code }]);
});

it('counts cached tokens as input', () => {
  const tokens = { input: 1, cacheRead: 20, cacheWrite: 300, cacheWriteLong: 4000, output: 5 };
  expect(billed({ outcome: 'succeeded', microUsd: 1, durationMs: 1, tokens })).toMatchObject({
    'gen_ai.usage.input_tokens': 4321,
    'gen_ai.usage.cache_read.input_tokens': 20,
    'gen_ai.usage.cache_creation.input_tokens': 4300,
    'gen_ai.usage.output_tokens': 5,
  });
});

it('begins a trace only at edge, so a message that has no context makes no span', async () => {
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: 'http://127.0.0.1:1' };
  const tracer = await openTracer({ name: 'policy', version: '1' }, env, capturedLog());
  const start = (kind, parent?) => tracer.start({ name: 'any', kind, parent, attributes: {} })?.traceparent;
  expect([start('consumer'), start('consumer', 'nonsense')]).toEqual([undefined, undefined]);
  expect(start('consumer', GOOD)).toMatch(new RegExp(`^00-${TRACE}-(?!${SPAN}).{16}-01$`));
  expect(traceparentIn(start('server'))).toMatch(/-01$/);
  await tracer.close();
});
