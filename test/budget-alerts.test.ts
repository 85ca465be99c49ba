import { Webhook } from 'standardwebhooks';
import { eventually, Gateway, MockProvider, Vendor } from '#libs/testkit';
import { ask, callerOf, modelFiles, PROVIDER_KEYS } from './support/models.js';

const HOOK_SECRET = `whsec_${Buffer.from('signs-the-notices-of-a-test').toString('base64')}`;

test('a signed webhook tells of each threshold of each budget once', async () => {
  const [provider, receiver] = await Promise.all([MockProvider.start(), Vendor.start()]);
  const files = modelFiles(provider, {
    top: `budget_usd_month: 0.02
budget_alerts: [50, 25, 100]
notices:
  ops: { target: webhook, url: "${receiver.url}/hook", secret: HOOK_SECRET, allow_private: true, events: [budget.*] }`,
    models: '- { match: flat, provider: openai, price: { input: 0, output: 10 } }',
    agents: 'writer: { models: [flat], budget_usd_month: 0.01 }',
  });
  const gateway = await Gateway.start({ files, env: { ...PROVIDER_KEYS, HOOK_SECRET } });
  try {
    const { openai } = await callerOf(gateway, 'writer');
    provider.script = { usage: { input: 1, output: 100 } };
    await Promise.all(Array.from({ length: 10 }, () => openai.chat.completions.create(ask('flat'))));
    await eventually(() => expect(receiver.seen).toHaveLength(5));
    const notices = receiver.seen.map(({ body, headers }) => new Webhook(HOOK_SECRET).verify(body, headers));
    expect(
      notices.map(({ type, data }) => `${type} ${data.name} ${data.percent} ${data.spentMicroUsd}`).sort(),
    ).toEqual([
      'budget.threshold acme 25 5000',
      'budget.threshold acme 50 10000',
      'budget.threshold writer 100 10000',
      'budget.threshold writer 25 3000',
      'budget.threshold writer 50 5000',
    ]);
  } finally {
    await Promise.all([gateway.stop(), provider.stop(), receiver.stop()]);
  }
}, 180_000);
