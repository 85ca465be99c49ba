import fc from 'fast-check';
import { frames, HELLO, JSON_TYPE, prepared, run, SSE } from '../../../../test/support/llm.js';

const open = (endpoint, stream, status = 200, headers = stream ? SSE : JSON_TYPE) =>
  prepared(
    endpoint,
    { messages: HELLO, max_tokens: 99, stream },
    { dialect: endpoint === 'chat' ? 'anthropic' : 'openai' },
  ).reply.relay(status, headers);
const eventsOf = (out: string) =>
  [...out.matchAll(/^data: (\{[^\n]*)/gm)].map(([, json]) => JSON.parse(json));
const delta = (value, finish_reason = null) => ({ choices: [{ index: 0, delta: value, finish_reason }] });
const call = (index, json, id?) =>
  delta({ tool_calls: [{ index, id, function: { name: id && 'f', arguments: json } }] });
const completion = (message, finish_reason, more = {}) =>
  JSON.stringify({ choices: [{ message, finish_reason, ...more }] });

/** Rebuilds the blocks of an Anthropic stream, checking that each closes before the next opens. */
function blocksOf(out: string) {
  const blocks = [];
  let current;
  for (const event of eventsOf(out)) {
    if (event.type === 'content_block_start') {
      expect([current, event.index]).toEqual([undefined, blocks.length]);
      blocks.push({ id: event.content_block.id, body: '' });
      current = event.index;
    } else if (event.type.startsWith('content_block')) {
      expect(event.index).toBe(current);
      if (event.delta) blocks[current].body += event.delta.text ?? event.delta.partial_json;
      else current = undefined;
    }
  }
  expect(current).toBeUndefined();
  return blocks;
}

describe('a chat reply for an Anthropic caller', () => {
  it('gives each tool call its own whole block, however the provider interleaves them', () => {
    const inputs = fc.array(fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 })), {
      minLength: 1,
      maxLength: 4,
    });
    const turns = fc.array(fc.tuple(fc.nat(3), fc.integer({ min: 1, max: 9 })), { maxLength: 30 });
    const property = fc.property(inputs, turns, (values, order) => {
      const texts = values.map((value) => JSON.stringify(value));
      const left = [...texts];
      const events = texts.map((_, index) => call(index, '', `c${index}`));
      for (const [pick, length] of order) {
        const index = pick % left.length;
        events.push(call(index, left[index].slice(0, length)));
        left[index] = left[index].slice(length);
      }
      const rest = left.map((json, index) => call(index, json));
      const out = run(open('messages', true), frames(...events, ...rest, delta({}, 'tool_calls'), '[DONE]'));
      expect(blocksOf(out)).toEqual(texts.map((body, index) => ({ id: `c${index}`, body })));
    });
    fc.assert(property, { seed: 17, numRuns: 150 });
  });

  it('passes on each piece as it comes, of later calls too', () => {
    const relay = open('messages', true);
    const pieces = [delta({ content: 'On it' }), call(0, '{"a":1}', 'x'), call(1, '{"b":', 'y')];
    expect(
      pieces.map((event) => eventsOf(relay.push(Buffer.from(frames(event))).toString()).at(-1).delta),
    ).toEqual([
      { type: 'text_delta', text: 'On it' },
      { type: 'input_json_delta', partial_json: '{"a":1}' },
      { type: 'input_json_delta', partial_json: '{"b":' },
    ]);
  });

  it('tells calls apart by id when all have index 0, and needs no [DONE]', () => {
    const out = run(
      open('messages', true),
      frames(call(0, '{}', 'x'), call(0, '{"b":2}', 'y'), delta({}, 'stop')),
    );
    expect(blocksOf(out)).toEqual([
      { id: 'x', body: '{}' },
      { id: 'y', body: '{"b":2}' },
    ]);
    expect(eventsOf(out).slice(-2)).toMatchObject([
      { delta: { stop_reason: 'tool_use' } },
      { type: 'message_stop' },
    ]);
  });

  it.each([
    [completion({ content: 'a' }, 'length'), { stop_reason: 'max_tokens' }],
    [completion({ content: 'a' }, 'content_filter'), { stop_reason: 'refusal' }],
    [completion({ refusal: 'No.' }, 'stop'), { stop_reason: 'refusal', content: [{ text: 'No.' }] }],
    [
      completion({ content: 'a' }, 'stop', { stop_reason: 'END' }),
      { stop_reason: 'stop_sequence', stop_sequence: 'END' },
    ],
    [completion({ content: 'a' }, 'abort'), { error: { code: 'unsupported' } }],
    ['<html>', { error: { code: 'vendor_error' } }],
  ])('reads %s', (reply, expected) => {
    expect(JSON.parse(run(open('messages', false), reply))).toMatchObject(expected);
  });

  it.each([
    ['tool_calls', 'failed'],
    ['length', 'succeeded'],
  ])('never offers half an input as a call to run: %s', (reason, state) => {
    const [streamed, whole] = [open('messages', true), open('messages', false)];
    const out =
      run(streamed, frames(call(0, '{"path":"/ho', 'x'), delta({}, reason), '[DONE]')) +
      run(whole, completion(call(0, '{"path":"/ho', 'x').choices[0].delta, reason));
    expect([streamed.state, whole.state]).toEqual([state, state]);
    expect(out).not.toContain('"stop_reason":"tool_use"');
  });

  it('keeps the digits of an input', () => {
    const reply = completion(call(0, '{"id":4611686018427387905}', 'x').choices[0].delta, 'tool_calls');
    expect(run(open('messages', false), reply)).toContain('"input":{"id":4611686018427387905}');
  });

  it('gives up when too much waits behind an unfinished call', () => {
    const relay = open('messages', true);
    relay.push(Buffer.from(frames(call(0, '{', 'x'))));
    const more = Buffer.from(frames(delta({ content: 'x'.repeat(1 << 20) })));
    for (let sent = 0; sent < 17; sent++) relay.push(more);
    expect(relay.state).toBe('failed');
  });
});

describe('an Anthropic reply for a chat caller', () => {
  const message = (stop_reason) =>
    JSON.stringify({ content: [], stop_reason, usage: { input_tokens: 5, output_tokens: 2 } });

  it.each([
    ['stop_sequence', 'stop'],
    ['max_tokens', 'length'],
    ['model_context_window_exceeded', 'length'],
    ['refusal', 'content_filter'],
  ])('finishes %s as %s', (reason, finish) => {
    expect(JSON.parse(run(open('chat', false), message(reason))).choices[0].finish_reason).toBe(finish);
  });

  it.each(['pause_turn', 'schema_enforcement_failed'])('fails on %s, and still charges', (reason) => {
    const relay = open('chat', false);
    expect(JSON.parse(run(relay, message(reason))).error.message).toContain(reason);
    expect([relay.head.status, relay.state]).toEqual([400, 'failed']);
    expect(relay.usage()).toMatchObject({ tokens: { input: 5, output: 2 }, partial: false });
  });

  it('keeps the digits of an input', () => {
    const reply = '{"content":[{"type":"tool_use","id":"a","name":"f","input":{"id":4611686018427387905}}]}';
    const [called] = JSON.parse(run(open('chat', false), reply)).choices[0].message.tool_calls;
    expect(called.function.arguments).toBe('{"id":4611686018427387905}');
  });

  it('shows signs of life, and no thoughts, while the model thinks', () => {
    const thought = {
      type: 'content_block_delta',
      index: 0,
      delta: { type: 'thinking_delta', thinking: 'Hm' },
    };
    expect(
      open('chat', true)
        .push(Buffer.from(frames({ type: 'ping' }, thought)))
        .toString(),
    ).toBe(': ping\n\n'.repeat(2));
  });
});

it.each(['chat', 'messages'])("words a proxy's error page as an error for %s", (endpoint) => {
  const relay = open(endpoint, true, 502, { 'content-type': 'text/html' });
  expect(JSON.parse(run(relay, '<h1>Bad gateway</h1>')).error.message).toBe(
    'The provider answered with status 502.',
  );
  expect(relay.head).toEqual({ status: 502, headers: JSON_TYPE });
});

it.each(['chat', 'messages'])('fails for %s when the provider does not stream as asked', (endpoint) => {
  const relay = open(endpoint, true, 200, JSON_TYPE);
  expect(run(relay, '{}')).toContain('did not heed `stream`');
  expect(relay.head.status).toBe(502);
});
