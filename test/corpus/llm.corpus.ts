import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { costOf, NO_TOKENS, priceOf } from '#libs/contracts';
import { MockProvider } from '#libs/testkit';
import { clientsThrough, HELLO, JSON_TYPE, prepared, run, SSE } from '../support/llm.js';

const load = (name: string) => readFileSync(join(process.env.CORPUS, 'llm', name));
const MANIFEST = JSON.parse(load('manifest.json').toString());
const ENDPOINTS = {
  'openai-chat': 'chat',
  'openai-responses': 'responses',
  'anthropic-messages': 'messages',
};
const PRICE = priceOf({ input: 2.5, output: 10, cache_read: 1.25, cache_write: 3.125 });
const FINISHES = { end_turn: 'stop', tool_use: 'tool_calls', refusal: 'content_filter' };
const STOPS = { stop: 'end_turn', tool_calls: 'tool_use' };

let provider: MockProvider;
beforeAll(async () => (provider = await MockProvider.start()));
afterAll(() => provider.stop());

/** Asks with the endpoint's official client, and sums up the reply in terms common to all three. */
async function ask(
  { openai, anthropic }: ReturnType<typeof clientsThrough>,
  endpoint: string,
  stream: boolean,
) {
  const body = { model: 'm', max_tokens: 1000, messages: HELLO };
  if (endpoint === 'responses') {
    const asked = { model: 'm', input: 'Hello' };
    const reply = await (stream
      ? openai.responses.stream(asked).finalResponse()
      : openai.responses.create(asked));
    return { stop: reply.status, calls: reply.output.filter(({ type }) => type === 'function_call') };
  }
  if (endpoint === 'chat') {
    const { completions } = openai.chat;
    const reply = await (stream ? completions.stream(body).finalChatCompletion() : completions.create(body));
    const [{ message, finish_reason: stop }] = reply.choices;
    const calls = (message.tool_calls ?? []).map(({ id, function: f }) => [
      id,
      f.name,
      JSON.parse(f.arguments),
    ]);
    return { stop, calls, text: message.content ?? message.refusal ?? '', refused: Boolean(message.refusal) };
  }
  const { content, stop_reason: stop } = await (stream
    ? anthropic.messages.stream(body).finalMessage()
    : anthropic.messages.create(body));
  const calls = content
    .filter(({ type }) => type === 'tool_use')
    .map(({ id, name, input }) => [id, name, input]);
  return { stop, calls, text: content.map((block) => block.text ?? '').join('') };
}

describe.each(MANIFEST)(
  '$file',
  ({ file, dialect: kind, stream, httpStatus, stop, clientToolCalls, ...entry }) => {
    const endpoint = ENDPOINTS[kind];
    const dialect = endpoint === 'messages' ? 'anthropic' : 'openai';
    const replay = load(file);
    const counts = entry.usageSummedOverIterations ?? entry.usage ?? {};
    const { inputUncached: input = 0, cacheRead = 0, cacheWrite = 0, output = 0 } = counts;
    const metered = { tokens: { ...NO_TOKENS, input, cacheRead, cacheWrite, output }, partial: false };
    // Every rate is a whole number of eighths, so this sum is exact in a double.
    const cost = Math.round(input * 2.5 + output * 10 + cacheRead * 1.25 + cacheWrite * 3.125);

    it.each([Infinity, 1, 7])('passes intact, and costs what its usage does, in chunks of %d', (size) => {
      const { reply } = prepared(endpoint, { stream, stream_options: { include_usage: true } });
      const relay = reply.relay(httpStatus, stream ? SSE : JSON_TYPE);
      expect(run(relay, replay, [size])).toBe(replay.toString());
      expect(relay.state).toBe(httpStatus === 200 ? 'succeeded' : 'failed');
      expect(relay.usage()).toEqual(metered);
      expect(costOf(relay.usage().tokens, PRICE)).toBe(cost);
    });

    it.each([false, true])(
      'reads the same in each official client, a byte at a time: %s',
      async (byteAtATime) => {
        provider.script = { replay, status: httpStatus, byteAtATime };
        const clients = clientsThrough(provider, { dialect, model: 'm' });
        if (httpStatus !== 200) {
          const thrown = {
            status: httpStatus,
            message: expect.stringContaining(JSON.parse(replay.toString()).error.message),
          };
          for (const caller of ['chat', 'messages'])
            await expect(ask(clients, caller, stream)).rejects.toMatchObject(thrown);
          return;
        }
        const native = await ask(clients, endpoint, stream);
        expect([[native.stop], native.calls.length, clients.usage()]).toEqual([
          stop,
          clientToolCalls,
          metered,
        ]);
        if (endpoint === 'responses') return;
        const translated = await ask(clients, endpoint === 'chat' ? 'messages' : 'chat', stream);
        const mapped = native.refused ? 'refusal' : (endpoint === 'chat' ? STOPS : FINISHES)[native.stop];
        expect(translated).toMatchObject({ text: native.text, calls: native.calls, stop: mapped });
        expect(clients.usage()).toEqual(metered);
      },
    );
  },
);
