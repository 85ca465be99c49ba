import { describeUnsized, RequestSize } from '#libs/contracts';
import { HELLO, read, refusalOf } from '../../../../test/support/llm.js';
import { MODEL_REQUEST_BYTES_MAX, readRequest } from '../index.js';

const user = (...content) => ({ messages: [{ role: 'user', content }] });
const image = (data: string) => ({
  type: 'image',
  source: { type: 'base64', media_type: 'image/png', data },
});

describe('the size of a request', () => {
  it.each([
    ['chat', {}, { outputTokensMax: undefined, choices: 1 }],
    ['chat', { max_tokens: null, n: null }, { outputTokensMax: undefined, choices: 1 }],
    ['chat', { max_tokens: 900, max_completion_tokens: 5, n: 3 }, { outputTokensMax: 900, choices: 3 }],
    ['chat', { n: 2, best_of: 8 }, { choices: 8 }],
    ['chat', '{"model":"m","max_tokens":100.0}', { outputTokensMax: 100 }],
    ['responses', { max_output_tokens: 16 }, { outputTokensMax: 16 }],
    ['messages', { max_tokens: 0 }, { outputTokensMax: 0 }],
    ['embeddings', { input: [[1, 2], [3]] }, { outputTokensMax: 0, unsized: [] }],
    ['count_tokens', user(image('AAAA')), { inputTokensMax: 0, outputTokensMax: 0, unsized: [] }],
  ])('%s %j', (endpoint, body, size) => {
    expect(RequestSize.parse(read(endpoint, body).size)).toMatchObject(size);
  });

  it('allows a token for each byte of text, and for what tools add', () => {
    const bound = (body) => read('messages', body).size.inputTokensMax;
    const empty = bound(user({ type: 'text', text: '' }));
    expect(bound(user({ type: 'text', text: '🐢'.repeat(100) }))).toBe(empty + 400);
    expect(bound({ ...user(), tools: [{ name: 'f' }] })).toBeGreaterThan(1000);
    expect(bound({ ...user(), tools: [{ type: 'bash_20250124' }] })).toBeGreaterThan(3000);
  });

  it('counts pieces of media in place of their bytes, and still counts text beside them', () => {
    const data = 'A'.repeat(100_000);
    const result = { type: 'tool_result', content: [{ ...image(data), context: 'B'.repeat(5000) }] };
    const { size } = read('messages', user(image(data), result));
    expect(size.unsized).toEqual([{ cause: 'media', field: 'messages[0].content[0]', count: 2 }]);
    expect(size.inputTokensMax).toBeGreaterThan(5000);
    expect(size.inputTokensMax).toBeLessThan(6000);
    expect(describeUnsized(size.unsized[0])).toMatch(/^`messages\[0]\.content\[0]` is an image.*\(media\)$/);
  });

  it.each([
    ['chat', 'media', user({ type: 'image_url', image_url: { url: 'https://example.com/a' } })],
    ['chat', 'media', user({ type: 'hologram' })],
    ['chat', 'provider_context', { messages: [{ role: 'assistant', audio: { id: 'a' } }] }],
    ['chat', 'provider_tools', { web_search_options: {} }],
    ['chat', 'audio_output', { modalities: ['text', 'audio'] }],
    ['chat', 'extra_output', { prediction: { content: 'a' } }],
    ['chat', 'extra_output', { n_predict: -1 }],
    ['chat', 'price_tier', { service_tier: 'priority' }],
    ['responses', 'media', { input: [{ role: 'user', content: [{ type: 'input_file', file_id: 'f' }] }] }],
    ['responses', 'media', { input: [{ type: 'function_call_output', output: [{ type: 'input_image' }] }] }],
    [
      'responses',
      'media',
      { input: [{ type: 'computer_call_output', output: { type: 'computer_screenshot' } }] },
    ],
    ['responses', 'provider_context', { previous_response_id: 'r' }],
    ['responses', 'provider_context', { input: [{ id: 'msg_1' }] }],
    ['responses', 'provider_context', { input: [{ type: 'reasoning', encrypted_content: 'x' }] }],
    ['responses', 'provider_tools', { tools: [{ type: 'function' }, { type: 'mcp' }] }],
    ['responses', 'provider_tools', { input: [{ type: 'additional_tools', tools: [{ type: 'shell' }] }] }],
    ['responses', 'background', { background: true }],
    ['embeddings', 'media', { input: [{ image: 'https://example.com/a' }] }],
    ['messages', 'media', user({ type: 'document', source: { type: 'content', content: [image('A')] } })],
    ['messages', 'provider_context', { container: 'c' }],
    ['messages', 'provider_tools', { tools: [{ type: 'web_search_20250305' }] }],
    ['messages', 'provider_tools', { mcp_servers: [{}] }],
    ['messages', 'provider_tools', { context_management: { edits: [{ type: 'compact_20260112' }] } }],
    ['messages', 'price_tier', { speed: 'fast' }],
  ])('%s has %s in %j', (endpoint, cause, body) => {
    expect(read(endpoint, body).size.unsized).toMatchObject([{ cause }]);
  });

  it.each([
    [
      'chat',
      {
        messages: HELLO,
        modalities: ['text'],
        service_tier: 'flex',
        audio: null,
        tools: [{ type: 'function' }],
      },
    ],
    ['responses', { background: false, input: [...HELLO, { type: 'function_call_output', output: 'ok' }] }],
    [
      'messages',
      {
        ...user(
          { type: 'tool_use', input: image('A') },
          { type: 'document', source: { type: 'text', data: 'a' } },
        ),
        tools: [{ name: 'f', input_schema: { properties: { Model: {}, model: {} } } }],
        context_management: { edits: [{ type: 'clear_thinking_20251015' }] },
      },
    ],
  ])('%s has nothing unsized in %j', (endpoint, body) =>
    expect(read(endpoint, body).size.unsized).toEqual([]),
  );
});

describe('a request that a provider could read differently', () => {
  it.each([
    ['{"model":"cheap","model":"dear"}', '`model` is given twice'],
    ['{"model":"cheap","m\\u006fdel":"dear"}', '`model` is given twice'],
    ['{"model":"m","messages":[{"content":[{"type":"image_url","type":"text"}]}]}', '`type` is given twice'],
    [{ Model: 'dear' }, '`Model` must be spelt `model`'],
    [{ MAX_TOKENS: 9999 }, 'must be spelt `max_tokens`'],
    [{ max_tokens: 1, 'max_to\u212aen\u017f': 9999 }, 'must be spelt `max_tokens`'],
    [{ maxCompletionTokens: 9999 }, 'must be spelt `max_completion_tokens`'],
    [{ N: 100 }, 'must be spelt `n`'],
    [{ Stream: true }, 'must be spelt `stream`'],
    [{ stream_options: { Include_Usage: false } }, 'must be spelt `include_usage`'],
    [user({ type: 'text', Type: 'image_url' }), '`messages[0].content[0].Type` must be spelt `type`'],
    [{ max_tokens: '9999' }, '`max_tokens` must be a number'],
    [{ max_tokens: -1 }, '`max_tokens` must be a whole number'],
    [{ max_tokens: 0 }, '`max_tokens` must be a whole number'],
    ['{"model":"m","max_tokens":1e999}', '`max_tokens` must be a whole number'],
    [{ n: 129 }, '`n` must be a whole number from 1 to 128'],
    [{ stream: 'true' }, '`stream` must be true or false'],
    [{ model: 'dear\u0000-cheap' }, '`model` must be a printable name'],
    [{ model: 'dear ' }, '`model` must be a printable name'],
    [{ model: undefined }, '`model` is required'],
    ['[]', 'must be an object'],
    ['{"model":"m"} {"model":"dear"}', 'character 14 is unexpected'],
  ])('%j is refused', (body, fault) => {
    expect(refusalOf(() => read('chat', body))).toMatchObject({
      code: 'invalid_request',
      message: expect.stringContaining(fault),
    });
  });

  it.each([
    ['chat', 'models', { models: ['dear'] }],
    ['messages', 'fallbacks', { fallbacks: 'default' }],
    ['messages', 'tools[0].model', { tools: [{ type: 'advisor_20260301', model: 'dear' }] }],
  ])('%s may not name a second model in %s', (endpoint, param, body) => {
    expect(refusalOf(() => read(endpoint, body))).toMatchObject({ code: 'unsupported', param });
  });
});

it('drops a byte order mark', () => {
  expect(read('chat', '\ufeff{"model":"m"}\r\n').bytes.toString()).toBe('{"model":"m"}\r\n');
});

it('refuses bad UTF-8 and a body past the limit', () => {
  expect(refusalOf(() => readRequest('chat', Buffer.from('{"model":"\xff"}', 'latin1'))).message).toContain(
    'UTF-8',
  );
  expect(refusalOf(() => readRequest('chat', Buffer.alloc(MODEL_REQUEST_BYTES_MAX + 1))).code).toBe(
    'too_large',
  );
});

it('quotes no prompt text in an error', () => {
  expect(refusalOf(() => read('chat', '{"model":"m","a":"CANARY \\x CANARY"}')).message).not.toContain(
    'CANARY',
  );
});
