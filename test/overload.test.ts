import { eventually, Gateway, MockProvider, Vendor } from '#libs/testkit';
import { holdAnswers, ORDER } from './support/fleet.js';
import { ask, modelFiles, PROVIDER_KEYS } from './support/models.js';
import { SHOP_TOKEN, shopFiles } from './support/shop.js';

const PLACES = 8;

test('a workspace past its share is shed with Retry-After, another is served, and both recover', async () => {
  const [slow, quick] = await Promise.all([Vendor.start(), Vendor.start()]);
  const env = { SHOP_TOKEN, COUNTERFOIL_CALLS_OPEN_MAX: String(PLACES) };
  const gateway = await Gateway.start({ files: shopFiles(slow.url), env });
  try {
    const files = shopFiles(quick.url);
    files['workspace.yaml'] = files['workspace.yaml'].replace('workspace: acme', 'workspace: quiet');
    const inQuiet = async (method, path, body) => {
      const response = await fetch(`${gateway.adminUrl}/admin/v1/workspaces/quiet${path}`, {
        method,
        headers: { authorization: `Bearer ${gateway.adminToken}`, 'content-type': 'application/json' },
        body: JSON.stringify(body),
      });
      return response.status === 204 ? undefined : response.json();
    };
    await inQuiet('PUT', '', { files });
    await inQuiet('PUT', '/secrets/SHOP_TOKEN', { value: SHOP_TOKEN });
    const quiet = (await inQuiet('POST', '/keys', { agent: 'support' })).key;
    const loud = (await gateway.createKey('support')).key;

    const release = holdAnswers(slow);
    const taken = Array.from({ length: PLACES / 2 }, () => gateway.call(loud, 'shop.getOrder', ORDER));
    await eventually(() => expect(slow.seen).toHaveLength(PLACES / 2));
    const flood = await Promise.all(
      Array.from({ length: 40 }, () => gateway.call(loud, 'shop.getOrder', ORDER)),
    );
    for (const { status, headers, body } of flood) {
      expect([status, headers.get('retry-after')]).toEqual([503, '1']);
      expect(body.error).toMatchObject({ code: 'overloaded', retryable: true });
    }
    expect((await gateway.call(quiet, 'shop.getOrder', ORDER)).status).toBe(200);

    release();
    for (const { status } of await Promise.all(taken)) expect(status).toBe(200);
    expect((await gateway.call(loud, 'shop.getOrder', ORDER)).status).toBe(200);
    expect(slow.seen).toHaveLength(PLACES / 2 + 1);
  } finally {
    await Promise.all([gateway.stop(), slow.stop(), quick.stop()]);
  }
});

test('prompts that wait for a slow provider are bounded by their size', async () => {
  const provider = await MockProvider.start();
  const gateway = await Gateway.start({
    files: modelFiles(provider, { agents: 'support: { models: ["*"] }' }),
    env: { ...PROVIDER_KEYS, COUNTERFOIL_PROMPT_BYTES_MAX: '400000' },
  });
  try {
    const { key } = await gateway.createKey('support');
    const messages = [{ role: 'user', content: 'x'.repeat(100_000) }];
    const call = () => gateway.edge(key, 'POST', '/v1/chat/completions', ask('gpt-4o', { messages }));
    provider.next({ hold: true }, { hold: true });
    const taken = [call(), call()];
    await eventually(() => expect(provider.held).toBe(2));
    const { status, headers, body } = await call();
    expect([status, headers.get('retry-after'), body.error?.code]).toEqual([503, '1', 'overloaded']);

    provider.release();
    for (const answer of [...(await Promise.all(taken)), await call()]) expect(answer.status).toBe(200);
  } finally {
    await Promise.all([gateway.stop(), provider.stop()]);
  }
});
