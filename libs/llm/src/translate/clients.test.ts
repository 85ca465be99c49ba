import { NO_TOKENS } from '#libs/contracts';
import { MockProvider } from '#libs/testkit';
import { clientsThrough, frames, HELLO } from '../../../../test/support/llm.js';

const CALLS = [
  { id: 'call_a', name: 'weather', arguments: '{"city":"Łódź"}' },
  { id: 'call_b', name: 'time', arguments: '' },
  { id: 'call_c', name: 'weather', arguments: '{"city":"a \\"}\\" b"}' },
];
const INPUTS = [{ city: 'Łódź' }, {}, { city: 'a "}" b' }];
const USAGE = { input: 10, cacheRead: 5000, cacheWrite: 30, output: 20 };
const SCHEMA = { type: 'object' as const, properties: { city: { type: 'string' } } };
let provider: MockProvider;

beforeAll(async () => (provider = await MockProvider.start()));
afterAll(() => provider.stop());
beforeEach(() => provider.reset());

const through = (dialect) => clientsThrough(provider, { dialect, model: 'real', outputTokensDefault: 500 });
const WAYS = [
  { stream: false, byteAtATime: false },
  { stream: true, byteAtATime: false },
  { stream: true, byteAtATime: true },
];

describe("OpenAI's client with an Anthropic provider", () => {
  const tools = [{ type: 'function' as const, function: { name: 'weather', parameters: SCHEMA } }];

  it.each(WAYS)('runs a loop of parallel tool calls: %j', async ({ stream, byteAtATime }) => {
    provider.next({ text: ['żółw ', '🐢'], toolCalls: CALLS, usage: USAGE, byteAtATime });
    const { openai, usage, sent } = through('anthropic');
    const ask = (messages) =>
      stream
        ? openai.chat.completions
            .stream({ model: 'm', messages, tools, stream_options: { include_usage: true } })
            .finalChatCompletion()
        : openai.chat.completions.create({ model: 'm', messages, tools });

    const first = await ask(HELLO);
    const [{ message, finish_reason }] = first.choices;
    expect([message.content, finish_reason]).toEqual(['żółw 🐢', 'tool_calls']);
    expect(message.tool_calls.map((call) => [call.id, JSON.parse(call.function.arguments)])).toEqual(
      CALLS.map(({ id }, at) => [id, INPUTS[at]]),
    );
    expect(first.usage).toMatchObject({
      prompt_tokens: 5040,
      completion_tokens: 20,
      total_tokens: 5060,
      prompt_tokens_details: { cached_tokens: 5000, cache_write_tokens: 30 },
    });
    expect(usage()).toEqual({ tokens: { ...NO_TOKENS, ...USAGE }, partial: false });

    const results = CALLS.map(({ id }) => ({ role: 'tool', tool_call_id: id, content: `for ${id}` }));
    const second = await ask([...HELLO, message, ...results]);
    expect(second.choices[0]).toMatchObject({ message: { content: 'Hello there.' }, finish_reason: 'stop' });
    expect(provider.seen[1]).toMatchObject({
      url: '/v1/messages',
      headers: { 'anthropic-version': '2023-06-01' },
    });
    expect(sent().messages.slice(1)).toEqual([
      {
        role: 'assistant',
        content: [
          { type: 'text', text: 'żółw 🐢' },
          ...CALLS.map(({ id, name }, at) => ({ type: 'tool_use', id, name, input: INPUTS[at] })),
        ],
      },
      {
        role: 'user',
        content: CALLS.map(({ id }) => ({ type: 'tool_result', tool_use_id: id, content: `for ${id}` })),
      },
    ]);
  });

  it('sends no usage chunk unless asked', async () => {
    const stream = await through('anthropic').openai.chat.completions.create({
      model: 'm',
      messages: HELLO,
      stream: true,
    });
    const chunks = [];
    for await (const chunk of stream) chunks.push(chunk);
    expect(chunks.map((chunk) => chunk.choices[0].delta)).toEqual([
      { role: 'assistant', content: '' },
      { content: 'Hello' },
      { content: ' there.' },
      {},
    ]);
  });

  it("throws the provider's error, before and after the 200", async () => {
    const error = { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } };
    provider.next(
      { status: 529, replay: JSON.stringify(error) },
      { replay: frames({ type: 'message_start', message: { id: 'a' } }, error) },
    );
    const { completions } = through('anthropic').openai.chat;
    const thrown = { code: 'overloaded_error', error: { message: 'Overloaded' } };
    await expect(completions.create({ model: 'm', messages: HELLO })).rejects.toMatchObject({
      ...thrown,
      status: 503,
      requestID: 'req_mock',
    });
    await expect(completions.stream({ model: 'm', messages: HELLO }).done()).rejects.toMatchObject(thrown);
  });

  it('is refused, with nothing sent, what cannot be translated', async () => {
    const { openai } = through('anthropic');
    const refusal = { status: 400, code: 'unsupported' };
    await expect(
      openai.chat.completions.create({ model: 'm', messages: HELLO, seed: 1 }),
    ).rejects.toMatchObject({
      ...refusal,
      param: 'seed',
    });
    await expect(openai.responses.create({ model: 'm', input: 'Hi' })).rejects.toMatchObject(refusal);
    await expect(openai.embeddings.create({ model: 'm', input: 'Hi' })).rejects.toMatchObject(refusal);
    expect(provider.seen).toEqual([]);
  });
});

describe("Anthropic's client with an OpenAI provider", () => {
  const body = { model: 'm', max_tokens: 99, messages: HELLO };

  it.each(WAYS)('runs a loop of parallel tool calls: %j', async ({ stream, byteAtATime }) => {
    provider.next({ text: ['żółw ', '🐢'], toolCalls: CALLS, usage: USAGE, byteAtATime });
    const { anthropic, usage, sent } = through('openai');
    const ask = (messages) => {
      const request = { ...body, messages, tools: [{ name: 'weather', input_schema: SCHEMA }] };
      return stream ? anthropic.messages.stream(request).finalMessage() : anthropic.messages.create(request);
    };

    const first = await ask(HELLO);
    expect(first).toMatchObject({
      role: 'assistant',
      stop_reason: 'tool_use',
      usage: {
        input_tokens: 10,
        cache_read_input_tokens: 5000,
        cache_creation_input_tokens: 30,
        output_tokens: 20,
      },
    });
    expect(first.content).toEqual([
      { type: 'text', text: 'żółw 🐢' },
      ...CALLS.map(({ id, name }, at) => ({ type: 'tool_use', id, name, input: INPUTS[at] })),
    ]);
    expect(usage()).toEqual({ tokens: { ...NO_TOKENS, ...USAGE }, partial: false });

    const results = CALLS.map(({ id }) => ({ type: 'tool_result', tool_use_id: id, content: `for ${id}` }));
    const second = await ask([
      ...HELLO,
      { role: 'assistant', content: first.content },
      { role: 'user', content: results },
    ]);
    expect(second).toMatchObject({ content: [{ text: 'Hello there.' }], stop_reason: 'end_turn' });
    expect(provider.seen[1].url).toBe('/v1/chat/completions');
    expect(provider.seen[1].headers['anthropic-version']).toBeUndefined();
    expect(sent().messages.slice(1)).toEqual([
      {
        role: 'assistant',
        content: 'żółw 🐢',
        tool_calls: CALLS.map(({ id, name }, at) => ({
          id,
          type: 'function',
          function: { name, arguments: JSON.stringify(INPUTS[at]) },
        })),
      },
      ...CALLS.map(({ id }) => ({ role: 'tool', tool_call_id: id, content: `for ${id}` })),
    ]);
  });

  it("throws the provider's error, before and after the 200", async () => {
    const error = { error: { message: 'Slow down', type: 'tokens', code: 'rate_limit_exceeded' } };
    provider.next(
      { status: 429, replay: JSON.stringify(error), headers: { 'retry-after-ms': '70' } },
      { replay: frames({ choices: [{ delta: { content: 'So' } }] }, error) },
    );
    const { messages } = through('openai').anthropic;
    const thrown = await messages.create(body).catch((e) => e);
    expect(thrown).toMatchObject({
      status: 429,
      error: { error: { type: 'rate_limit_error', message: 'Slow down' } },
    });
    expect([thrown.requestID, thrown.headers.get('retry-after-ms')]).toEqual(['req_mock', '70']);
    await expect(messages.stream(body).done()).rejects.toThrow('Slow down');
  });

  it('is refused, with nothing sent, what cannot be translated', async () => {
    const { messages } = through('openai').anthropic;
    const refusal = { status: 400, error: { error: { type: 'invalid_request_error', code: 'unsupported' } } };
    await expect(
      messages.create({ ...body, thinking: { type: 'enabled', budget_tokens: 50 } }),
    ).rejects.toMatchObject(refusal);
    await expect(messages.countTokens({ model: 'm', messages: HELLO })).rejects.toMatchObject(refusal);
    expect(provider.seen).toEqual([]);
  });
});
