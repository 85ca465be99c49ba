import fc from 'fast-check';
import { errorBody, NO_TOKENS, TokenUsage } from '#libs/contracts';
import { frames, HELLO, JSON_TYPE, prepared, run, SSE } from '../../../../test/support/llm.js';
import { HELD_BYTES_MAX } from '../limits.js';

const SEEDED = { seed: 18, numRuns: 60 };
const HUNG_UP = errorBody('vendor_error', 'Gone.');
const exact = (tokens) => ({ tokens: { ...NO_TOKENS, ...tokens }, partial: false });
const open = (endpoint, body = {}, target = {}) =>
  prepared(endpoint, { messages: HELLO, max_tokens: 99, stream: true, ...body }, target).reply.relay(
    200,
    body.stream === false ? JSON_TYPE : SSE,
  );

const said = (content, finish_reason = null) => ({
  choices: [{ index: 0, delta: { content }, finish_reason }],
});
const CHAT_USAGE = {
  prompt_tokens: 5010,
  completion_tokens: 20,
  prompt_tokens_details: { cached_tokens: 5000 },
};
const USAGE = { input_tokens: 10, cache_read_input_tokens: 5000, output_tokens: 20 };
const start = (usage) => ({ type: 'message_start', message: { id: 'a', usage } });
const text = (value) => ({
  type: 'content_block_delta',
  index: 0,
  delta: { type: 'text_delta', text: value },
});
const stop = (usage) => [
  { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage },
  { type: 'message_stop' },
];
const STREAMS = {
  chat: frames(said('żółw 🐢'), said('', 'stop'), { choices: [], usage: CHAT_USAGE }, '[DONE]'),
  responses: frames(
    { type: 'response.output_text.delta', delta: 'żółw 🐢' },
    {
      type: 'response.incomplete',
      response: {
        usage: { input_tokens: 5010, output_tokens: 20, input_tokens_details: { cached_tokens: 5000 } },
      },
    },
  ),
  messages: frames(start({ ...USAGE, output_tokens: 1 }), { type: 'ping' }, text('żółw 🐢'), ...stop(USAGE)),
};
const METERED = exact({ input: 10, cacheRead: 5000, output: 20 });
const splits = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1, maxLength: 6 });

describe.each(Object.entries(STREAMS))('a %s stream', (endpoint, stream) => {
  const asking = { stream_options: { include_usage: true } };

  it.each(['\n', '\r\n', '\r'])('passes byte for byte with %j, wherever it is split', (newline) => {
    const reply = `\ufeff${stream}: comment\n\n`.replaceAll('\n', newline);
    const property = fc.property(splits, (sizes) => {
      const relay = open(endpoint, asking);
      expect(run(relay, reply, sizes)).toBe(reply);
      expect([relay.usage(), relay.state]).toEqual([METERED, 'succeeded']);
    });
    fc.assert(property, { ...SEEDED, examples: [[[1]]] });
  });

  it('holds no frame back', () => {
    const relay = open(endpoint, asking);
    for (const frame of stream.split(/(?<=\n\n)/))
      expect(relay.push(Buffer.from(frame)).toString()).toBe(frame);
  });

  it('is charged above zero wherever it is cut, and exactly only once the count has come', () => {
    const bytes = Buffer.from(stream);
    for (let length = 0; length < bytes.length; length++) {
      const relay = open(endpoint, asking);
      const out = relay.push(bytes.subarray(0, length)).toString();
      const { tokens, partial } = relay.usage();
      expect(Math.min(tokens.input, tokens.output)).toBeGreaterThan(0);
      expect(partial).toBe(!/_tokens":20/.test(out));
      expect(out).toMatch(/^$|\n\n$/);
    }
  });

  it('ends in an error if it stops early, and in none if only the last blank line is missing', () => {
    const [cut, whole] = [open(endpoint), open(endpoint)];
    expect(run(cut, stream.slice(0, 110))).toMatch(/data: [^\n]*"vendor_error"[^\n]*\n\n$/);
    expect(run(whole, stream.trimEnd())).toMatch(/\n\n$/);
    expect([cut.state, whole.state, whole.usage()]).toEqual(['failed', 'succeeded', METERED]);
  });

  it('is whole even if the connection drops after its last event', () => {
    const relay = open(endpoint);
    relay.push(Buffer.from(stream));
    expect([relay.fail(HUNG_UP).length, relay.state]).toEqual([0, 'succeeded']);
  });
});

it.each([
  ['chat', 'anthropic', STREAMS.messages],
  ['messages', 'openai', STREAMS.chat],
])('translates for %s the same wherever the bytes are split', (endpoint, dialect, stream) => {
  const translated = (sizes?) =>
    run(open(endpoint, {}, { dialect }), stream, sizes).replace(/"created":\d+/g, '');
  expect(translated()).toContain('żółw 🐢');
  fc.assert(
    fc.property(splits, (sizes) => translated(sizes) === translated()),
    { ...SEEDED, examples: [[[1]]] },
  );
});

it('hides the usage chunk that the caller did not ask for, and nothing else', () => {
  const filter = { choices: [], prompt_filter_results: [] };
  const last = { ...said('!', 'stop'), usage: CHAT_USAGE };
  expect(run(open('chat'), frames(filter, last, { choices: [], usage: CHAT_USAGE }, '[DONE]'))).toBe(
    frames(filter, last, '[DONE]'),
  );
});

describe('usage', () => {
  const after = (endpoint, reply, body = {}) => {
    const relay = open(endpoint, body);
    run(relay, reply);
    return relay.usage();
  };

  it("takes Anthropic's later counts in place of earlier ones, unless null", () => {
    const first = {
      ...USAGE,
      cache_creation_input_tokens: 30,
      cache_creation: { ephemeral_1h_input_tokens: 25 },
    };
    expect(
      after(
        'messages',
        frames(start(first), ...stop({ input_tokens: 11, cache_read_input_tokens: null, output_tokens: 40 })),
      ),
    ).toEqual(exact({ input: 11, cacheRead: 5000, cacheWrite: 5, cacheWriteLong: 25, output: 40 }));
  });

  it('sums the passes of a compaction', () => {
    const answer = { input_tokens: 7, cache_read_input_tokens: 0, output_tokens: 3 };
    expect(
      after('messages', frames(start(USAGE), ...stop({ ...answer, iterations: [USAGE, answer] }))),
    ).toEqual(exact({ input: 17, cacheRead: 5000, output: 23 }));
  });

  it('counts reasoning that shows only in the total', () => {
    const usage = { prompt_tokens: 5, completion_tokens: 2, total_tokens: 107 };
    expect(after('chat', JSON.stringify({ usage }), { stream: false })).toEqual(
      exact({ input: 5, output: 102 }),
    );
  });

  it('estimates, up to the cap, where the provider gives no count or zeros', () => {
    const words = (count) => Array(count).fill(said('four'));
    const zeros = { choices: [], usage: { prompt_tokens: 0, completion_tokens: 0 } };
    expect(after('chat', frames(...words(6), zeros, '[DONE]'))).toMatchObject({
      tokens: { output: 6 },
      partial: true,
    });
    expect(after('chat', frames(...words(200))).tokens.output).toBe(99);
    expect(prepared('embeddings', { input: 'x'.repeat(376) }).reply.unanswered()).toEqual({
      tokens: { ...NO_TOKENS, input: 100 },
      partial: true,
    });
  });

  it('does not take a running count for the final one while a choice is open', () => {
    const running = frames({ ...said('a', 'stop'), usage: CHAT_USAGE });
    expect(after('chat', running, { n: 2 })).toEqual({ ...METERED, partial: true });
    expect(after('chat', running + running, { n: 2 })).toEqual(METERED);
  });

  it('charges the whole cap for a response left to run in the background', () => {
    const body = { stream: false, background: true, max_output_tokens: 700 };
    expect(after('responses', '{"status":"queued","usage":null}', body)).toMatchObject({
      tokens: { output: 700 },
      partial: true,
    });
  });

  it('finds the top-level usage of a JSON reply, whatever else it holds and wherever it is split', () => {
    const decoy = { usage: { prompt_tokens: 1 }, text: '\\"usage":{"prompt_tokens":2}\\' };
    const property = fc.property(fc.jsonValue(), splits, (other, sizes) => {
      const reply = JSON.stringify(
        { a: 'usage', decoy, other, usage: CHAT_USAGE, usage2: decoy.usage, z: [decoy] },
        null,
        1,
      );
      const relay = open('chat', { stream: false });
      expect(run(relay, reply, sizes)).toBe(reply);
      expect(relay.usage()).toEqual(METERED);
    });
    fc.assert(property, SEEDED);
  });
});

describe('a provider that misbehaves', () => {
  const { event } = fc.letrec((tie) => {
    const keys = fc.constantFrom(
      ...'type choices delta usage message content content_block tool_calls function name arguments index'.split(
        ' ',
      ),
      ...'id input finish_reason stop_reason response input_tokens output_tokens prompt_tokens iterations'.split(
        ' ',
      ),
    );
    const words = fc.constantFrom(
      ...'message_start content_block_start content_block_delta message_delta message_stop tool_use {'.split(
        ' ',
      ),
    );
    const scalars = fc.oneof(words, fc.double(), fc.constant(null));
    const value = fc.oneof({ maxDepth: 4 }, scalars, tie('event'), fc.array(tie('event'), { maxLength: 2 }));
    return { value, event: fc.dictionary(keys, tie('value'), { maxKeys: 6 }) };
  });

  it.each([
    ['chat', 'openai'],
    ['chat', 'anthropic'],
    ['messages', 'openai'],
    ['messages', 'anthropic'],
    ['responses', 'openai'],
  ])('cannot make a relay from %s to %s throw or miscount', (endpoint, dialect) => {
    const property = fc.property(
      fc.array(event, { minLength: 1, maxLength: 4 }),
      fc.boolean(),
      (events, stream) => {
        const relay = open(endpoint, { stream }, { dialect });
        const texts = events.map((each) => JSON.stringify(each));
        run(relay, stream ? frames(...texts) : texts[0]);
        expect(relay.state).not.toBe('open');
        TokenUsage.parse(relay.usage().tokens);
      },
    );
    fc.assert(property, SEEDED);
  });

  it.each([true, false])('cannot make a relay hold bytes without end (stream: %s)', (stream) => {
    const relay = open('chat', { stream }, { dialect: 'anthropic' });
    const chunk = Buffer.alloc(HELD_BYTES_MAX / 4, 'x');
    const out = Array.from({ length: 6 }, () => relay.push(chunk).toString());
    expect(out).toEqual(['', '', '', '', expect.stringContaining('vendor_error'), '']);
    expect(relay.state).toBe('failed');
  });

  it.each([
    [307, { location: 'https://example.com/' }, 'redirect'],
    [200, { 'content-encoding': 'gzip' }, 'compressed'],
  ])('gets a 502 for %d %j', (status, headers, word) => {
    const relay = prepared('chat', {}).reply.relay(status, headers);
    expect(run(relay, 'x')).toContain(word);
    expect(relay.head).toEqual({ status: 502, headers: { ...JSON_TYPE, 'x-should-retry': 'false' } });
  });

  it('has its own error in a stream passed on, with none of ours after it', () => {
    const reply = frames(start(USAGE), {
      type: 'error',
      error: { type: 'overloaded_error', message: 'Busy' },
    });
    const relay = open('messages');
    expect([run(relay, reply), relay.state, relay.usage().partial]).toEqual([reply, 'failed', true]);
  });

  it('turns a JSON reply into an error only while none of it has gone out', () => {
    const [silent, begun] = [open('chat', { stream: false }), open('chat', { stream: false })];
    begun.push(Buffer.from('{"id":'));
    expect(begun.fail(HUNG_UP)).toBeUndefined();
    expect([JSON.parse(silent.fail(HUNG_UP).toString()).error.message, silent.head.status]).toEqual([
      'Gone.',
      502,
    ]);
  });
});
