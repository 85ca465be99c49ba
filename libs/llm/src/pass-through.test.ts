import { NO_TOKENS } from '#libs/contracts';
import { MockProvider } from '#libs/testkit';
import { clientsThrough, HELLO } from '../../../test/support/llm.js';

const METERED = { tokens: { ...NO_TOKENS, input: 12, output: 7 }, partial: false };
let provider: MockProvider;

beforeAll(async () => (provider = await MockProvider.start()));
afterAll(() => provider.stop());
beforeEach(() => provider.reset());

const through = (dialect) => clientsThrough(provider, { dialect, model: 'real', outputTokensDefault: 500 });

describe.each([false, true])('the official clients, a byte at a time: %s', (byteAtATime) => {
  const text = ['żółw ', '🐢'];
  beforeEach(() => (provider.script = { text, byteAtATime }));

  it('completes a chat', async () => {
    const { openai, usage, sent } = through('openai');
    const reply = await openai.chat.completions.create({ model: 'alias', messages: HELLO });
    expect(reply.choices[0].message.content).toBe('żółw 🐢');
    expect(reply._request_id).toBe('req_mock');
    expect(sent()).toEqual({ model: 'real', messages: HELLO, max_completion_tokens: 500 });
    expect(provider.seen[0].headers.authorization).toBeUndefined();
    expect(usage()).toEqual(METERED);
  });

  it.each([false, true])('meters a chat stream whose caller asks for usage: %s', async (asks) => {
    const { openai, usage } = through('openai');
    const options = asks ? { stream_options: { include_usage: true } } : {};
    const stream = await openai.chat.completions.create({
      model: 'm',
      messages: HELLO,
      stream: true,
      ...options,
    });
    const chunks = [];
    for await (const chunk of stream) chunks.push(chunk);
    expect(chunks.map((chunk) => chunk.choices[0]?.delta.content ?? '').join('')).toBe('żółw 🐢');
    expect(chunks.filter((chunk) => chunk.choices.length === 0)).toHaveLength(asks ? 1 : 0);
    expect(usage()).toEqual(METERED);
  });

  it('creates and streams a response', async () => {
    const { openai, usage, sent } = through('openai');
    expect((await openai.responses.create({ model: 'm', input: 'Hi' })).output_text).toBe('żółw 🐢');
    expect(sent().max_output_tokens).toBe(500);
    expect(usage()).toEqual(METERED);
    const streamed = await openai.responses.stream({ model: 'm', input: 'Hi' }).finalResponse();
    expect(streamed.output[0]).toMatchObject({ content: [{ text: 'żółw 🐢' }] });
    expect(usage()).toEqual(METERED);
  });

  it('embeds in base64', async () => {
    const { openai, usage, sent } = through('openai');
    const reply = await openai.embeddings.create({ model: 'm', input: ['a', 'b'] });
    expect([...reply.data[1].embedding]).toEqual([1, 0.5, -0.25]);
    expect(sent()).toEqual({ model: 'real', input: ['a', 'b'], encoding_format: 'base64' });
    expect(usage()).toEqual({ tokens: { ...NO_TOKENS, input: 12 }, partial: false });
  });

  it('creates, streams and counts a message', async () => {
    const { anthropic, usage } = through('anthropic');
    const body = { model: 'm', max_tokens: 50, messages: HELLO };
    expect((await anthropic.messages.create(body)).content).toEqual([{ type: 'text', text: 'żółw 🐢' }]);
    expect(usage()).toEqual(METERED);
    expect(
      await anthropic.beta.messages
        .stream({ ...body, betas: ['x-1', 'y-2'] }, { query: { beta: true } })
        .finalText(),
    ).toBe('żółw 🐢');
    expect(provider.seen[1]).toMatchObject({
      url: '/v1/messages?beta=true',
      headers: { 'anthropic-beta': 'x-1,y-2', 'anthropic-version': '2026-10-21' },
    });
    expect(usage()).toEqual(METERED);
    expect(await anthropic.messages.countTokens({ model: 'm', messages: HELLO })).toEqual({
      input_tokens: 12,
    });
    expect(usage()).toEqual({ tokens: NO_TOKENS, partial: false });
  });
});

it('makes each client throw when its stream is cut, and charges for the part', async () => {
  provider.script = { text: Array(40).fill('word '), cutAfter: 8 };
  const { openai, usage: chatUsage } = through('openai');
  const { anthropic, usage } = through('anthropic');
  const body = { model: 'm', max_tokens: 99, messages: HELLO };
  await expect(openai.chat.completions.stream(body).finalContent()).rejects.toMatchObject({
    code: 'vendor_error',
  });
  await expect(anthropic.messages.stream(body).finalText()).rejects.toThrow('The provider hung up');
  expect(chatUsage()).toMatchObject({ tokens: { output: 9 }, partial: true });
  expect(usage()).toMatchObject({ tokens: { input: 12, output: 7 }, partial: true });
});

it("relays a provider's error and its advice on retrying, at no charge", async () => {
  const replay = '{ "type":"error", "error":{"type":"overloaded_error","message":"Busy"}, "new":1 }';
  provider.script = { status: 529, replay, headers: { 'retry-after': '3', 'set-cookie': 'a=b' } };
  const { anthropic, usage } = through('anthropic');
  const error = await anthropic.messages
    .create({ model: 'm', max_tokens: 9, messages: HELLO })
    .catch((e) => e);
  expect(error).toMatchObject({ status: 529, error: JSON.parse(replay), requestID: 'req_mock' });
  expect([error.headers.get('retry-after'), error.headers.get('set-cookie')]).toEqual(['3', null]);
  expect(usage()).toEqual({ tokens: NO_TOKENS, partial: false });
});
