import { frames, HELLO, JSON_TYPE, prepared, run, SSE } from '../../../../test/support/llm.js';

const HEAD = { id: 'ans_1', model: 'big-2026-01' };
const CUT = {
  ...HEAD,
  object: 'response',
  status: 'incomplete',
  incomplete_details: { reason: 'max_output_tokens' },
};
const TOOL_USE = { type: 'tool_use', id: 'toolu_1', input: { model: 'private', stop_reason: 'private' } };

function summaryOf(endpoint, reply, status = 200) {
  const stream = Array.isArray(reply);
  const relay = prepared(endpoint, { messages: HELLO, max_tokens: 99, stream }).reply.relay(
    status,
    stream ? SSE : JSON_TYPE,
  );
  run(relay, stream ? frames(...reply) : JSON.stringify(reply), [4001]);
  return { ...relay.summary() };
}

it.each([
  [
    'chat',
    { ...HEAD, choices: [{ finish_reason: 'stop' }, { finish_reason: 'length' }] },
    ['stop', 'length'],
  ],
  [
    'chat',
    [
      { id: '', model: '', choices: [] },
      { ...HEAD, choices: [{ finish_reason: null }] },
      { ...HEAD, choices: [{ finish_reason: 'stop' }] },
    ],
    ['stop'],
  ],
  ['messages', { content: [TOOL_USE], ...HEAD, stop_reason: 'tool_use' }, ['tool_use']],
  [
    'messages',
    [
      { type: 'message_start', message: { ...HEAD, stop_reason: null } },
      { type: 'content_block_start', content_block: TOOL_USE },
      { type: 'message_delta', delta: { stop_reason: 'tool_use' } },
    ],
    ['tool_use'],
  ],
  ['responses', { ...HEAD, object: 'response', status: 'completed' }, ['completed']],
  [
    'responses',
    [
      { type: 'response.created', response: { ...HEAD, object: 'response', status: 'in_progress' } },
      { type: 'response.output_text.delta', delta: 'private' },
      { type: 'response.incomplete', response: CUT },
    ],
    ['max_output_tokens'],
  ],
])('an answer from %s gives its id, its model and why it ended (%#)', (endpoint, reply, finishReasons) => {
  expect(summaryOf(endpoint, reply)).toEqual({ ...HEAD, finishReasons });
});

it.each([
  ['is prose', { id: 'a b', model: 'x'.repeat(129), choices: [{ finish_reason: 'as you asked' }] }, 200],
  ['is an error', HEAD, 400],
  ['is too large to keep', { ...HEAD, padding: 'x'.repeat(300_000) }, 200],
])('nothing is taken from what %s', (_, reply, status) => {
  expect(summaryOf('chat', reply, status)).toEqual({ finishReasons: [] });
});
