import { HELLO, prepared, refusalOf } from '../../../../test/support/llm.js';

const PNG = { type: 'base64', media_type: 'image/png', data: 'iVBORw0K' };
const PNG_PART = { type: 'image_url', image_url: { url: 'data:image/png;base64,iVBORw0K' } };
const PDF = { type: 'base64', media_type: 'application/pdf', data: 'JVBERi0x' };
const PDF_PART = {
  type: 'file',
  file: { filename: 'a.pdf', file_data: 'data:application/pdf;base64,JVBERi0x' },
};
const LINK = 'https://example.com/a.png';
const SCHEMA = { type: 'object', properties: {} };
const EPHEMERAL = { cache_control: { type: 'ephemeral' } };
const user = (...content) => ({ messages: [{ role: 'user', content }] });
const text = (value) => ({ type: 'text', text: value });

describe('a chat request for an Anthropic provider', () => {
  const target = { dialect: 'anthropic', model: 'real', outputTokensDefault: 500 } as const;
  const sent = (body) => JSON.parse(prepared('chat', { messages: HELLO, ...body }, target).body.toString());
  const tools = [{ type: 'function', function: { name: 'f' } }];

  it('carries every setting over', () => {
    expect(
      sent({
        messages: [{ role: 'system', content: 'A' }, ...HELLO, { role: 'developer', content: [text('B')] }],
        max_tokens: 20,
        temperature: 0.5,
        top_p: 0.9,
        stop: 'END',
        user: 'u',
        reasoning_effort: 'low',
        response_format: { type: 'json_schema', json_schema: { name: 'x', strict: true, schema: SCHEMA } },
        tools: [
          ...tools,
          { type: 'function', function: { name: 'g', description: 'G', parameters: SCHEMA, strict: true } },
        ],
      }),
    ).toEqual({
      model: 'real',
      system: 'A\n\nB',
      messages: [{ role: 'user', content: [text('Hello')] }],
      max_tokens: 20,
      temperature: 0.5,
      top_p: 0.9,
      stop_sequences: ['END'],
      metadata: { user_id: 'u' },
      output_config: { effort: 'low', format: { type: 'json_schema', schema: SCHEMA } },
      tools: [
        { name: 'f', input_schema: { type: 'object' } },
        { name: 'g', description: 'G', input_schema: SCHEMA, strict: true },
      ],
    });
  });

  it('takes settings that ask for nothing', () => {
    const idle = { n: 1, presence_penalty: 0, logprobs: false, seed: null, tools: [], tool_choice: 'auto' };
    expect(sent(idle)).toEqual(sent({}));
    expect(sent({}).max_tokens).toBe(500);
  });

  it.each([
    [{ tool_choice: 'required' }, { type: 'any' }],
    [{ tool_choice: 'none', parallel_tool_calls: false }, { type: 'none' }],
    [{ parallel_tool_calls: false }, { type: 'auto', disable_parallel_tool_use: true }],
    [{ tool_choice: { type: 'function', function: { name: 'f' } } }, { type: 'tool', name: 'f' }],
    [{ parallel_tool_calls: true }, undefined],
  ])('maps %j', (body, choice) => expect(sent({ tools, ...body }).tool_choice).toEqual(choice));

  it('carries images and PDFs', () => {
    const body = user(
      PNG_PART,
      { type: 'image_url', image_url: { url: LINK, detail: 'auto' } },
      PDF_PART,
      text(''),
    );
    expect(sent(body).messages[0].content).toEqual([
      { type: 'image', source: PNG },
      { type: 'image', source: { type: 'url', url: LINK } },
      { type: 'document', source: PDF, title: 'a.pdf' },
    ]);
  });

  it("keeps the digits of arguments, and makes another provider's ids acceptable", () => {
    const call = { id: 'functions.f:0', function: { name: 'f', arguments: '{"id":4611686018427387905}' } };
    const messages = [
      { role: 'assistant', content: '', tool_calls: [call] },
      { role: 'tool', tool_call_id: call.id, content: 'ok' },
    ];
    const body = prepared('chat', { messages }, target).body.toString();
    expect(body).toContain('"input":{"id":4611686018427387905}');
    const [asked, answered] = JSON.parse(body).messages;
    expect(asked.content).toMatchObject([{ id: expect.stringMatching(/^[\w-]+$/) }]);
    expect(answered.content[0].tool_use_id).toBe(asked.content[0].id);
  });

  it.each([
    ['n', { n: 2 }],
    ['logprobs', { logprobs: true }],
    ['frequency_penalty', { frequency_penalty: 0.1 }],
    ['temperature', { temperature: 1.5 }],
    ['constructor', { constructor: 1 }],
    ['reasoning_effort', { reasoning_effort: 'minimal' }],
    ['response_format.type', { response_format: { type: 'json_object' } }],
    ['tools[0].type', { tools: [{ type: 'custom', custom: { name: 'f' } }] }],
    ['tool_choice.type', { tools, tool_choice: { type: 'allowed_tools' } }],
    ['messages[0].name', { messages: [{ ...HELLO[0], name: 'ann' }] }],
    ['messages[0].role', { messages: [{ role: 'function', content: '' }] }],
    ['messages[0].content[0].type', user({ type: 'input_audio', input_audio: {} })],
    ['messages[0].content[0].file.file_id', user({ type: 'file', file: { file_id: 'f' } })],
    [
      'messages[0].content[0].image_url.url',
      user({ type: 'image_url', image_url: { url: 'data:image/bmp;base64,Qk' } }),
    ],
    [
      'messages[0].tool_calls[0].function.arguments',
      {
        messages: [
          { role: 'assistant', tool_calls: [{ id: 'a', function: { name: 'f', arguments: '{}}],"x":[{' } }] },
        ],
      },
    ],
  ])('refuses %s by name', (param, body) => {
    expect(refusalOf(() => sent(body))).toMatchObject({
      code: 'unsupported',
      param,
      message: expect.stringContaining(param),
    });
  });
});

describe('a messages request for an OpenAI provider', () => {
  const sent = (body, more = {}) =>
    JSON.parse(
      prepared(
        'messages',
        { max_tokens: 20, messages: HELLO, ...body },
        { dialect: 'openai', model: 'real', ...more },
      ).body.toString(),
    );
  const tools = [{ name: 'f', description: 'F', input_schema: SCHEMA, ...EPHEMERAL }];

  it('carries every setting over', () => {
    expect(
      sent({
        system: [text('A'), { ...text('B'), ...EPHEMERAL }],
        stream: true,
        temperature: 1,
        stop_sequences: ['END'],
        metadata: { user_id: 'u'.repeat(150) },
        thinking: { type: 'adaptive' },
        context_management: { edits: [{ type: 'clear_thinking_20251015', keep: 'all' }] },
        output_config: { effort: 'high', format: { type: 'json_schema', schema: SCHEMA } },
        tools,
        tool_choice: { type: 'any', disable_parallel_tool_use: true },
      }),
    ).toEqual({
      model: 'real',
      messages: [{ role: 'system', content: 'A\n\nB' }, ...HELLO],
      max_completion_tokens: 20,
      stream: true,
      stream_options: { include_usage: true },
      temperature: 1,
      stop: ['END'],
      user: expect.stringMatching(/^[\da-f]{64}$/),
      reasoning_effort: 'high',
      response_format: { type: 'json_schema', json_schema: { name: 'output', schema: SCHEMA, strict: true } },
      tools: [{ type: 'function', function: { name: 'f', description: 'F', parameters: SCHEMA } }],
      tool_choice: 'required',
      parallel_tool_calls: false,
    });
    expect(sent({}, { capField: 'max_tokens' })).toEqual({ model: 'real', messages: HELLO, max_tokens: 20 });
    expect(sent({ tools, tool_choice: { type: 'tool', name: 'f' } }).tool_choice).toEqual({
      type: 'function',
      function: { name: 'f' },
    });
  });

  it('puts tool results first, and their images in the user message after them', () => {
    const body = user(
      { type: 'tool_result', tool_use_id: 'a', content: [text('shot'), { type: 'image', source: PNG }] },
      { type: 'tool_result', tool_use_id: 'b', content: 'no such file', is_error: true },
      { type: 'image', source: { type: 'url', url: LINK } },
      { type: 'document', source: PDF, title: 'a.pdf' },
      text('Well?'),
    );
    expect(sent(body).messages).toEqual([
      { role: 'tool', tool_call_id: 'a', content: 'shot' },
      { role: 'tool', tool_call_id: 'b', content: 'Error: no such file' },
      {
        role: 'user',
        content: [PNG_PART, { type: 'image_url', image_url: { url: LINK } }, PDF_PART, text('Well?')],
      },
    ]);
  });

  it('keeps the digits of inputs and schemas, and leaves out thinking', () => {
    const { body } = prepared(
      'messages',
      `{"model":"m","max_tokens":9,"tools":[{"name":"f","input_schema":{"maximum":9223372036854775807}}],
        "messages":[{"role":"assistant","content":[{"type":"thinking","thinking":"Hm","signature":"s"},
          {"type":"tool_use","id":"a","name":"f","input":{"n":1.10}}]},{"role":"user","content":"Go"}]}`,
      { dialect: 'openai' },
    );
    expect(body.toString()).toContain('{"maximum":9223372036854775807}');
    expect(JSON.parse(body.toString()).messages[0]).toEqual({
      role: 'assistant',
      content: null,
      tool_calls: [{ id: 'a', type: 'function', function: { name: 'f', arguments: '{"n":1.10}' } }],
    });
  });

  it.each([
    ['top_k', { top_k: 5 }],
    ['max_tokens', { max_tokens: 0 }],
    ['thinking.type', { thinking: { type: 'enabled', budget_tokens: 1024 } }],
    ['context_management.edits[0].type', { context_management: { edits: [{ type: 'compact_20260112' }] } }],
    ['tools[0].type', { tools: [{ type: 'web_search_20250305', name: 'web_search' }] }],
    ['tools[0].defer_loading', { tools: [{ ...tools[0], defer_loading: true }] }],
    ['messages[1]', { messages: [...HELLO, { role: 'assistant', content: 'Sure,' }] }],
    ['messages[0].content[0].type', user({ type: 'search_result' })],
    ['messages[0].content[0].source.type', user({ type: 'image', source: { type: 'file', file_id: 'f' } })],
    [
      'messages[0].content[0].citations',
      user({ type: 'document', source: PDF, citations: { enabled: true } }),
    ],
  ])('refuses %s by name', (param, body) => {
    expect(refusalOf(() => sent(body))).toMatchObject({
      code: 'unsupported',
      param,
      message: expect.stringContaining(param),
    });
  });
});
