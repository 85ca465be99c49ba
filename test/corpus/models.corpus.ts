import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Gateway, MockProvider } from '#libs/testkit';
import { ask, callerOf, modelFiles, PROVIDER_KEYS } from '../support/models.js';

const load = (name: string) => readFileSync(join(process.env.CORPUS, 'llm', name));
const MANIFEST = JSON.parse(load('manifest.json').toString());
/** The workspace's prices, in thousandths of a micro-USD for a token. */
const RATES = {
  'gpt-any': { inputUncached: 2500, output: 10_000, cacheRead: 1250, cacheWrite: 3125 },
  'claude-any': { inputUncached: 3000, output: 15_000, cacheRead: 300, cacheWrite: 3750 },
};

/** Each gives the reason why the model stopped. */
const CLIENTS = {
  'openai-chat': async ({ openai: { chat } }, model, stream) =>
    (
      await (stream
        ? chat.completions.stream(ask(model)).finalChatCompletion()
        : chat.completions.create(ask(model)))
    ).choices[0].finish_reason,
  'openai-responses': async ({ openai: { responses } }, model, stream) =>
    (
      await (stream
        ? responses.stream({ model, input: 'Hi' }).finalResponse()
        : responses.create({ model, input: 'Hi' }))
    ).status,
  'anthropic-messages': async ({ anthropic: { messages } }, model, stream) =>
    (await (stream ? messages.stream(ask(model)).finalMessage() : messages.create(ask(model)))).stop_reason,
};
const PATHS = {
  'openai-chat': '/v1/chat/completions',
  'openai-responses': '/v1/responses',
  'anthropic-messages': '/v1/messages',
};
const TRANSLATED_FROM = { 'openai-chat': 'anthropic-messages', 'anthropic-messages': 'openai-chat' };

let provider: MockProvider;
let gateway: Gateway;
beforeAll(async () => {
  provider = await MockProvider.start();
  const files = modelFiles(provider, { agents: 'all: { models: ["*"], budget_usd_month: 1000 }' });
  gateway = await Gateway.start({ files, env: PROVIDER_KEYS });
}, 180_000);
afterAll(() => Promise.all([gateway?.stop(), provider?.stop()]));

describe.each(MANIFEST)(
  '$file through the gateway',
  ({ file, dialect, stream, httpStatus, stop, ...entry }) => {
    const model = dialect === 'anthropic-messages' ? 'claude-any' : 'gpt-any';
    const counts = entry.usageSummedOverIterations ?? entry.usage ?? {};
    const exact = Object.entries(RATES[model]).reduce(
      (sum, [kind, rate]) => sum + (counts[kind] ?? 0) * rate,
      0,
    );
    const cost = Math.round(exact / 1000);

    it.each([false, true])('costs its usage times the price, a byte at a time: %s', async (byteAtATime) => {
      provider.script = { replay: load(file), status: httpStatus, byteAtATime };
      const caller = await callerOf(gateway, 'all');
      const attempt = (client) =>
        CLIENTS[client](caller, model, stream).catch((error) => error.status ?? error);
      expect(await attempt(dialect)).toBe(httpStatus === 200 ? stop[0] : httpStatus);
      expect(await caller.standing()).toEqual({ spentMicroUsd: cost, reservedMicroUsd: 0 });
      if (!TRANSLATED_FROM[dialect]) return;
      expect(await attempt(TRANSLATED_FROM[dialect])).toEqual(
        httpStatus === 200 ? expect.any(String) : httpStatus,
      );
      expect(await caller.standing()).toEqual({ spentMicroUsd: 2 * cost, reservedMicroUsd: 0 });
    });

    it('arrives byte for byte', async () => {
      provider.script = { replay: load(file), status: httpStatus };
      const body = ask(model, { stream, stream_options: { include_usage: true } });
      const answer = await (await callerOf(gateway, 'all')).post(PATHS[dialect], body);
      expect([answer.status, answer.text]).toEqual([httpStatus, load(file).toString()]);
    });
  },
);
