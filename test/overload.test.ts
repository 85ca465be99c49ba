import { eventually, Gateway, MockProvider, Vendor } from '#libs/testkit';
import { holdAnswers, ORDER } from './support/fleet.js';
import { HOGGED } from './support/hog.js';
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

test('a flood on a busy replica is shed unread, mostly unrouted, and all counted', async () => {
  const vendor = await Vendor.start();
  const env = { SHOP_TOKEN, ...HOGGED, COUNTERFOIL_CALLS_OPEN_MAX: '32', COUNTERFOIL_LOG_LEVEL: 'debug' };
  const gateway = await Gateway.start({ files: shopFiles(vendor.url), env });
  try {
    const { key } = await gateway.createKey('support');
    const call = (as = key) => gateway.call(as, 'shop.getOrder', ORDER);
    const release = holdAnswers(vendor);
    const taken = Array.from({ length: 16 }, () => call());
    await eventually(() => expect(vendor.seen).toHaveLength(16));
    process.kill(gateway.child.pid, 'SIGUSR2');

    const flood = [];
    for (let wave = 0; wave < 30; wave++)
      flood.push(...(await Promise.all(Array.from({ length: 10 }, () => call()))));
    for (const { status, headers, body } of flood) {
      expect([status, headers.get('retry-after'), body]).toEqual([503, '1', flood[0].body]);
      expect(headers.get('x-request-id')).toMatch(/^req_/);
    }
    expect((await call('cf_unknown')).status).toBe(401);
    expect((await gateway.edge(key, 'GET', '/v1/tools')).status).toBe(200);
    const metrics = await (await fetch(`${gateway.url}/metrics`)).text();
    expect(metrics).toContain('counterfoil_errors_total{code="overloaded"} 300');
    expect(metrics).toContain('counterfoil_shed_total{why="share"} 300');

    release();
    for (const { status } of await Promise.all(taken)) expect(status).toBe(200);
    expect((await call()).status).toBe(200);
    expect(gateway.logs.match(/"status":503/g).length).toBeLessThan(300);
  } finally {
    await Promise.all([gateway.stop(), vendor.stop()]);
  }
}, 90_000);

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
