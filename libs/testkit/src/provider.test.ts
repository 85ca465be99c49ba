import { eventually, MockProvider } from './index.js';

let provider: MockProvider;
beforeAll(async () => (provider = await MockProvider.start()));
afterAll(() => provider.stop());
beforeEach(() => provider.reset());

const post = (body: object) =>
  fetch(`${provider.baseUrl('openai')}/chat/completions`, { method: 'POST', body: JSON.stringify(body) });

it('streams usage only when asked', async () => {
  expect(await (await post({ stream: true })).text()).not.toContain('usage');
  expect(await (await post({ stream: true, stream_options: { include_usage: true } })).text()).toContain(
    '"prompt_tokens":12',
  );
});

it('holds replies until they are released', async () => {
  provider.script = { hold: true };
  const replies = [post({}), post({})];
  await eventually(() => expect(provider.held).toBe(2));
  provider.release();
  expect((await Promise.all(replies)).map(({ status }) => status)).toEqual([200, 200]);
});

it.each([{ hold: 2 }, { frameDelayMs: 20, text: Array(2000).fill('a') }])(
  'notices a hang-up',
  async (script) => {
    provider.next(script);
    await (await post({ stream: true })).body.cancel();
    await eventually(() => expect([provider.hangUps, provider.held]).toEqual([1, 0]));
  },
);
