import { request } from 'node:http';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import Anthropic from '@anthropic-ai/sdk';
import { eventually, Gateway, MockProvider } from '#libs/testkit';
import {
  ask,
  callerOf,
  CLAUDE_COST,
  drained,
  GPT_COST,
  modelFiles,
  PROVIDER_KEYS,
  usageOf,
} from './support/models.js';

// In one process, edge reaches dispatch with no socket between.
describe.each([
  ['one process', false],
  ['a process for each service', true],
])('with %s', (_, split) => {
  let provider: MockProvider;
  let gateway: Gateway;
  let me: Awaited<ReturnType<typeof callerOf>>;

  beforeAll(async () => {
    provider = await MockProvider.start();
    const files = modelFiles(provider, {
      providers: `guarded: { dialect: openai, base_url: "${provider.baseUrl('openai')}" }
  keyless: { dialect: openai, base_url: "${provider.baseUrl('openai')}", auth: { secret: NOT_SET }, allow_private: true }
  hasty: { dialect: openai, base_url: "${provider.baseUrl('openai')}", allow_private: true, timeout: 1s }`,
      models: `- { match: gpt-mini, provider: openai, upstream: my-deployment, aliases: [fast], price: { input: 1, output: 2 } }
  - { match: claude-opus, provider: anthropic, aliases: [smart], price: { input: 1 } }
  - { match: sturdy, provider: openai, fallbacks: [claude-opus, gpt-second, claude-third], price: { input: 1 } }
  - { match: guarded, provider: guarded, price: { input: 1 } }
  - { match: keyless, provider: keyless, price: { input: 1 } }
  - { match: hasty, provider: hasty, price: { input: 1 } }`,
      agents: `all: { models: ["*"], budget_usd_month: 100 }
  cut: { models: ["*"], budget_usd_month: 100 }
  fallen: { models: ["*"], budget_usd_month: 100 }
  narrow: { models: [fast, smart, gpt-4o, sturdy] }`,
    });
    gateway = await Gateway.start({ files, env: PROVIDER_KEYS, split });
  }, 180_000);
  afterAll(() => Promise.all([gateway?.stop(), provider?.stop()]));
  beforeEach(async () => {
    provider.reset();
    me = await callerOf(gateway, 'all');
  });

  const sent = (index = 0) => JSON.parse(provider.seen[index].body);
  const modelsSent = () => provider.seen.map((_, index) => sent(index).model);

  describe('the official clients', () => {
    const said = 'Hello there.';
    it.each([
      [
        'chat',
        GPT_COST,
        said,
        async () => (await me.openai.chat.completions.create(ask('gpt-4o'))).choices[0].message.content,
      ],
      [
        'a chat stream',
        GPT_COST,
        said,
        () => me.openai.chat.completions.stream(ask('gpt-4o')).finalContent(),
      ],
      [
        'responses',
        GPT_COST,
        said,
        async () => (await me.openai.responses.create({ model: 'gpt-4o', input: 'Hi' })).output_text,
      ],
      [
        'a responses stream',
        GPT_COST,
        'completed',
        async () =>
          (await me.openai.responses.stream({ model: 'gpt-4o', input: 'Hi' }).finalResponse()).status,
      ],
      [
        'embeddings',
        30,
        2,
        async () => (await me.openai.embeddings.create({ model: 'gpt-e', input: ['a', 'b'] })).data.length,
      ],
      [
        'messages',
        CLAUDE_COST,
        said,
        async () => (await me.anthropic.messages.create(ask('claude-s'))).content[0].text,
      ],
      [
        'a messages stream',
        CLAUDE_COST,
        said,
        () => me.anthropic.messages.stream(ask('claude-s')).finalText(),
      ],
      [
        'count_tokens',
        0,
        12,
        async () =>
          (await me.anthropic.messages.countTokens(ask('claude-s', { max_tokens: undefined }))).input_tokens,
      ],
      [
        'chat, translated',
        CLAUDE_COST,
        said,
        () => me.openai.chat.completions.stream(ask('claude-s')).finalContent(),
      ],
      ['messages, translated', GPT_COST, said, () => me.anthropic.messages.stream(ask('gpt-4o')).finalText()],
    ])('%s is answered, and charged before the answer ends', async (_, cost, expected, call) => {
      expect(await call()).toBe(expected);
      expect(await me.standing()).toEqual({ spentMicroUsd: cost, reservedMicroUsd: 0 });
      expect(provider.seen).toHaveLength(1);
    });

    it('keeps characters that arrive a byte at a time', async () => {
      provider.script = { text: ['żółw', ' 🐢'], byteAtATime: true };
      expect(await me.anthropic.messages.stream(ask('claude-s')).finalText()).toBe('żółw 🐢');
      expect(await me.spent()).toBe(CLAUDE_COST);
    });

    it('lists the names that a key may call, in either dialect', async () => {
      const { openai, anthropic } = await callerOf(gateway, 'narrow');
      for (const client of [openai, anthropic])
        expect((await drained(client.models.list())).map(({ id }) => id)).toEqual([
          'fast',
          'sturdy',
          'gpt-4o',
        ]);
      expect(await anthropic.models.retrieve('fast')).toMatchObject({ type: 'model', id: 'fast' });
      await expect(openai.models.retrieve('gpt-mini')).rejects.toMatchObject({ status: 404 });
    });
  });

  describe('passing through', () => {
    it("swaps the key for the provider's, and leaves the rest as it came", async () => {
      const body = '{"model":"claude-s", "max_tokens":9,"messages":[],"novel":{"n":9007199254740993}}';
      const headers = {
        authorization: 'Bearer other',
        'x-api-key': me.key,
        'anthropic-beta': 'a,b',
        cookie: 'c',
      };
      const answer = await me.post('/v1/messages?beta=true', body, headers);
      expect([answer.status, answer.headers.get('request-id')]).toEqual([200, 'req_mock']);
      const [seen] = provider.seen;
      expect(seen).toMatchObject({ url: '/v1/messages?beta=true', body });
      expect(seen.headers).toMatchObject({
        'x-api-key': PROVIDER_KEYS.ANTHROPIC_KEY,
        'anthropic-beta': 'a,b',
      });
      expect(JSON.stringify(seen.headers)).not.toMatch(/cf_live_|att_|cookie|authorization/);
    });

    it('adds an output cap under a budget, and only there', async () => {
      await me.openai.chat.completions.create(ask('gpt-4o', { max_tokens: undefined }));
      await (
        await callerOf(gateway, 'narrow')
      ).openai.chat.completions.create(ask('gpt-4o', { max_tokens: undefined }));
      expect([sent(0).max_completion_tokens, sent(1).max_completion_tokens]).toEqual([4096, undefined]);
    });

    it("relays a provider's error free of charge, less the secret", async () => {
      const body = (key) => JSON.stringify({ error: { message: `Bad key ${key}`, novel: 1 } });
      const headers = { 'retry-after': '7', 'x-request-id': PROVIDER_KEYS.OPENAI_KEY };
      provider.script = { status: 429, replay: body(PROVIDER_KEYS.OPENAI_KEY), headers, byteAtATime: true };
      const answer = await me.post('/v1/chat/completions', ask('gpt-4o'));
      expect(answer).toMatchObject({ status: 429, text: body('[redacted]') });
      expect(Object.fromEntries(answer.headers)).toMatchObject({
        'retry-after': '7',
        'x-request-id': '[redacted]',
      });
      expect(await me.spent()).toBe(0);
    });

    it('scrubs the secret from a stream, and from every part of a large body', async () => {
      provider.next(
        { text: [PROVIDER_KEYS.OPENAI_KEY], byteAtATime: true },
        { text: [`${PROVIDER_KEYS.OPENAI_KEY} `.repeat(50_000)] },
      );
      expect(await me.openai.chat.completions.stream(ask('gpt-4o')).finalContent()).toBe('[redacted]');
      const { choices } = await me.openai.chat.completions.create(ask('gpt-4o'));
      expect(choices[0].message.content === '[redacted] '.repeat(50_000)).toBe(true);
    });

    it('carries a screenshot larger than a tool call may be', async () => {
      const source = { type: 'base64', media_type: 'image/png', data: 'A'.repeat(10 * 2 ** 20) };
      await me.anthropic.messages.create(
        ask('claude-s', { messages: [{ role: 'user', content: [{ type: 'image', source }] }] }),
      );
      expect(sent().messages[0].content[0].source.data).toHaveLength(source.data.length);
    });

    it('gives each event to the caller before the next exists', async () => {
      provider.script = { hold: 2 };
      const stream = await me.openai.chat.completions.create(ask('gpt-4o', { stream: true }));
      for await (const chunk of stream) if (chunk.choices[0].delta.content === 'Hello') provider.release();
      expect(await me.spent()).toBe(GPT_COST);
    });

    it('reads from the provider no faster than the caller reads', async () => {
      const count = 1500;
      provider.script = { text: Array(count).fill('x'.repeat(64 * 1024)), hold: count };
      const post = request(`${gateway.url}/v1/chat/completions`, {
        method: 'POST',
        headers: { 'x-api-key': me.key, 'content-type': 'application/json' },
      });
      const [response] = await once(post.end(JSON.stringify(ask('gpt-4o', { stream: true }))), 'response');
      // The mock cannot reach its hold, 96 MiB in, while nobody reads. Other calls give it every chance to.
      provider.script = {};
      for (let turn = 0; turn < 60; turn++) await me.post('/v1/chat/completions', ask('gpt-4o'));
      expect(provider.held).toBe(0);
      const reading = text(response);
      await eventually(() => expect(provider.held).toBe(1), 50_000);
      provider.release();
      expect((await reading).endsWith('data: [DONE]\n\n')).toBe(true);
    });
  });

  describe('refusals', () => {
    const image = [
      { role: 'user', content: [{ type: 'image_url', image_url: { url: 'data:image/png;base64,AA==' } }] },
    ];
    it.each([
      ['an unknown model', ask('nothing'), 404, 'unknown_model', /no such model/],
      ['a forbidden model', ask('claude-opus'), 403, 'policy_denied', /no-opus/],
      ['the alias of a forbidden model', ask('smart'), 403, 'policy_denied', /no-opus/],
      [
        'media with no ceiling',
        ask('gpt-4o', { messages: image }),
        400,
        'cost_unknown',
        /messages\[0\].content\[0\].*ceilings.media/,
      ],
      [
        'more than the budget',
        ask('gpt-4o', { max_tokens: 100_000, n: 101 }),
        402,
        'budget_exceeded',
        /agent's monthly budget/,
      ],
      ['what cannot be translated', ask('claude-s', { n: 2 }), 400, 'unsupported', /`n`/],
      ['a private address', ask('guarded'), 502, 'address_refused', /allow_private/],
      ['a secret that is not set', ask('keyless'), 502, 'secret_unavailable', /NOT_SET/],
      ['no model', { messages: [] }, 400, 'invalid_request', /`model`/],
    ])('%s is not sent, charged or retried', async (_, body, status, code, cause) => {
      const error = await me.openai.chat.completions.create(body).catch((thrown) => thrown);
      expect(error).toMatchObject({ status, code, message: expect.stringMatching(cause) });
      expect(error.headers.get('x-should-retry')).toBe('false');
      expect(provider.seen).toEqual([]);
      expect(await me.standing()).toEqual({ spentMicroUsd: 0, reservedMicroUsd: 0 });
    });

    it('tells a hidden model from a missing one in no way', async () => {
      const { post } = await callerOf(gateway, 'narrow');
      const [hidden, missing] = await Promise.all(
        ['gpt-mini', 'nothing'].map((name) => post('/v1/messages', ask(name))),
      );
      expect([hidden.status, hidden.text]).toEqual([404, missing.text]);
    });

    it("speaks Anthropic's dialect to its client, from the first check on", async () => {
      await expect(me.anthropic.messages.countTokens(ask('gpt-4o'))).rejects.toMatchObject({
        error: { type: 'error', error: { code: 'unsupported' } },
      });
      const large = await me.post('/v1/messages', ' '.repeat(32 * 2 ** 20 + 1));
      expect(large).toMatchObject({
        status: 413,
        body: { type: 'error', error: { type: 'request_too_large' } },
      });
      await gateway.admin('DELETE', `/keys/${me.id}`);
      const error = await me.anthropic.messages.create(ask('claude-s')).catch((thrown) => thrown);
      expect(error).toBeInstanceOf(Anthropic.AuthenticationError);
      expect(error.error).toMatchObject({ type: 'error', error: { type: 'authentication_error' } });
    });
  });

  describe('routing', () => {
    it("follows an alias to an exact name, at that name's price", async () => {
      await me.openai.chat.completions.create(ask('fast'));
      expect([modelsSent(), await me.spent()]).toEqual([['my-deployment'], 12 + 14]);
    });

    it('falls back in order, past what policy forbids, and charges the model that answered', async () => {
      const { openai, spent } = await callerOf(gateway, 'fallen');
      provider.next({ status: 503 }, { status: 429 });
      expect(await openai.chat.completions.stream(ask('sturdy')).finalContent()).toBe('Hello there.');
      expect([modelsSent(), await spent()]).toEqual([['sturdy', 'gpt-second', 'claude-third'], CLAUDE_COST]);
      expect(await usageOf(gateway, 'fallen', 3)).toMatchObject([
        { name: 'claude-third', failures: 0, microUsd: CLAUDE_COST, inputTokens: 12, outputTokens: 7 },
        { name: 'gpt-second', failures: 1, microUsd: 0 },
        { name: 'sturdy', failures: 1, microUsd: 0 },
      ]);
    });

    it('falls back from a stream that is cut before its first event, and not after it', async () => {
      provider.next({ cutAfter: 0 }, { cutAfter: 2 });
      await expect(me.openai.chat.completions.stream(ask('sturdy')).finalContent()).rejects.toThrow(
        /call was sent/,
      );
      expect(modelsSent()).toEqual(['sturdy', 'gpt-second']);
    });

    it.each([
      ['the request is at fault', 'all', 400],
      ['the key may call no fallback', 'narrow', 503],
    ])("gives the provider's own error where %s", async (_, agent, status) => {
      provider.script = { status };
      const answer = await (await callerOf(gateway, agent)).post('/v1/chat/completions', ask('sturdy'));
      expect(answer).toMatchObject({ status, body: { error: { message: `Mock ${status}.` } } });
      expect([modelsSent(), answer.headers.get('counterfoil-fallback')]).toEqual([['sturdy'], null]);
    });
  });

  describe('a call that does not finish', () => {
    it('is charged for what was used, once, and its upstream is closed', async () => {
      const { openai, anthropic, spent } = await callerOf(gateway, 'cut');
      provider.next({ text: Array(40).fill('word '), hold: 7 }, { hold: true }, { cutAfter: 4 });
      let seen = 0;
      for await (const chunk of await openai.chat.completions.create(ask('gpt-hang-up', { stream: true })))
        if ((seen += chunk.choices.length) === 7) break;
      await eventually(() => expect(provider.hangUps).toBe(1));

      const impatient = new AbortController();
      const waiting = openai.chat.completions
        .create(ask('gpt-unanswered'), { signal: impatient.signal })
        .catch(() => 'gone');
      await eventually(() => expect(provider.held).toBe(1));
      impatient.abort();
      expect(await waiting).toBe('gone');
      await eventually(() => expect(provider.hangUps).toBe(2));

      await expect(anthropic.messages.stream(ask('claude-cut')).finalText()).rejects.toThrow(/call was sent/);

      const rows = await usageOf(gateway, 'cut', 3);
      for (const row of rows) expect([row.calls, row.partials, row.microUsd > 0]).toEqual([1, 1, true]);
      expect(rows.find(({ name }) => name === 'gpt-hang-up').outputTokens).toBe(8);
      expect(await spent()).toBe(rows.reduce((sum, row) => sum + row.microUsd, 0));
    });

    it('gives up on a provider that stays silent', async () => {
      provider.script = { hold: true };
      const { status, headers, text } = await me.post('/v1/chat/completions', ask('hasty'));
      expect([status, headers.get('x-should-retry'), text]).toEqual([
        502,
        'true',
        expect.stringMatching(/silent/),
      ]);
    });
  });
});
