import { Gateway, MockProvider } from '#libs/testkit';
import { readSources } from '#libs/workspace';
import { ask, callerOf } from './support/models.js';

test("the starter comes up with no provider's key, and takes a screenshot once it has one", async () => {
  const provider = await MockProvider.start();
  const sources = await readSources('fixtures/starter');
  const yaml = sources['workspace.yaml']
    .replace('workspace: starter', 'workspace: acme')
    .replace(/https:\/\/api\.\w+\.com(\S*)/g, `${provider.baseUrl('anthropic')}$1\n    allow_private: true`);
  const gateway = await Gateway.start({
    files: { ...sources, 'workspace.yaml': yaml },
    env: { OPENAI_API_KEY: undefined, ANTHROPIC_API_KEY: undefined },
  });
  try {
    const { anthropic, spent } = await callerOf(gateway, 'support');
    const image = {
      type: 'image',
      source: { type: 'base64', media_type: 'image/png', data: 'A'.repeat(2 ** 20) },
    };
    const pasted = ask('claude-sonnet', {
      max_tokens: 64_000,
      thinking: { type: 'adaptive' },
      messages: [{ role: 'user', content: [image, { type: 'text', text: 'What is wrong here?' }] }],
    });
    const say = () => anthropic.beta.messages.stream(pasted).finalText();
    await expect(say()).rejects.toThrow(/ANTHROPIC_API_KEY is not set/);
    await gateway.admin('PUT', '/secrets/ANTHROPIC_API_KEY', { value: 'dummy-provider-key' });
    expect([await say(), await spent()]).toEqual(['Hello there.', 12 * 5 + 7 * 25]);
  } finally {
    await Promise.all([gateway.stop(), provider.stop()]);
  }
}, 180_000);
