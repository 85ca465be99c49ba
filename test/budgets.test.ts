import { accountOf, newId } from '#libs/contracts';
import { readRequest } from '#libs/llm';
import { reservationsOf } from '#libs/store';
import { databases, eventually, Fleet, MockProvider, runCli, testLink } from '#libs/testkit';
import { ask, callerOf, drained, GPT_COST, modelFiles, PROVIDER_KEYS, usageOf } from './support/models.js';
import { dumpRedis, dumpSql } from './support/stores.js';

const PROMPT = 'CANARY-prompt-41e9';
const ANSWER = 'CANARY-answer-c07d';
/** Input is free, so a call with a cap of 100 reserves 1,000 micro-USD. */
const FLAT = ask('flat', { messages: [{ role: 'user', content: PROMPT }] });
const AGENTS = ['crowd', 'crash', 'slow', 'drained', 'twice', 'lost', 'direct', 'csv'];

describe.each(databases)('over $name', ({ create }) => {
  let provider: MockProvider;
  let fleet: Fleet;
  let link;

  beforeAll(async () => {
    provider = await MockProvider.start();
    fleet = await Fleet.start({
      DATABASE_URL: await create(),
      COUNTERFOIL_LEASE_MS: '4000',
      COUNTERFOIL_LOG_LEVEL: 'debug',
    });
    link = await testLink({ prefix: fleet.prefix });
    await fleet.add('policy');
    const files = modelFiles(provider, {
      models: `- { match: flat, provider: openai, price: { input: 0, output: 10 } }
  - { match: unpriced, provider: openai }
  - { match: "=*", provider: openai, price: { input: 1 } }`,
      agents: `${AGENTS.map((name) => `${name}: { models: ["*"], budget_usd_month: 0.05 }`).join('\n  ')}
  keyed: { models: ["*"], key_budget_usd_month: 0.001 }
  paced: { models: ["*"], requests_per_minute: 1, tokens_per_minute: 1000 }`,
    });
    expect((await fleet.admin('PUT', '', { files })).status).toBe(200);
    for (const [name, value] of Object.entries(PROVIDER_KEYS))
      await fleet.admin('PUT', `/secrets/${name}`, { value });
  }, 180_000);
  afterAll(async () => {
    link?.close();
    await Promise.all([fleet?.stop(), provider?.stop()]);
  });
  beforeEach(() => provider.reset());

  const budgetOf = async (agent) => (await fleet.admin('GET', `/agents/${agent}/budget`)).body;
  const chat = (caller, body = FLAT) => caller.post('/v1/chat/completions', body);
  const streamOf = (caller) => caller.openai.chat.completions.create({ ...FLAT, stream: true });

  /** Searches all that the gateway keeps or prints. */
  async function expectNoCanary() {
    const kept = JSON.stringify([
      await dumpRedis(link, fleet.prefix),
      await dumpSql(fleet.env.DATABASE_URL),
      fleet.logs,
    ]);
    expect(kept).toContain(accountOf('workspace', 'acme'));
    expect(kept.match(/CANARY.{0,20}/g)).toBeNull();
  }

  it('lets 200 calls at once over two policy replicas spend the budget and no more, with meter stopped', async () => {
    const callers = [await callerOf(fleet, 'crowd'), await callerOf(fleet, 'crowd')];
    provider.script = { hold: true, text: [ANSWER], usage: { input: 12, output: 100 } };
    await fleet.without('meter', async () => {
      const statuses = [];
      const calls = Array.from({ length: 200 }, async (_, index) =>
        statuses.push((await chat(callers[index % 2])).status),
      );
      await eventually(() => expect(statuses.length + provider.held).toBe(200));
      expect(await budgetOf('crowd')).toEqual({ spentMicroUsd: 0, reservedMicroUsd: 50_000 });
      await expectNoCanary();
      provider.release();
      await Promise.all(calls);
      expect(statuses).toEqual([...Array(150).fill(402), ...Array(50).fill(200)]);
      expect(await budgetOf('crowd')).toEqual({ spentMicroUsd: 50_000, reservedMicroUsd: 0 });
      expect([(await chat(callers[0])).status, provider.seen.length]).toEqual([402, 50]);
      expect(await usageOf(fleet, 'crowd', 50)).toMatchObject([
        { name: 'flat', microUsd: 50_000, outputTokens: 5000 },
      ]);
    });
    for (const { url } of fleet.replicas.filter(({ service }) => service === 'policy'))
      expect(await (await fetch(`${url}/metrics`)).text()).toMatch(
        /^counterfoil_decisions_total\{.*\} [1-9]/m,
      );
  }, 120_000);

  it('charges a killed dispatch its reservation, once, with control and meter down', async () => {
    const caller = await callerOf(fleet, 'crash');
    provider.script = { hold: 2, text: [ANSWER, ANSWER] };
    await fleet.without('control', () =>
      fleet.without('meter', async () => {
        const reading = drained(await streamOf(caller)).catch((error) => error);
        await eventually(() => expect(provider.held).toBe(1));
        await fleet.without('dispatch', async () => {
          expect(await reading).toMatchObject({ code: 'not_ready' });
          // This one's permit is never used.
          const { status, headers } = await chat(caller);
          expect([status, headers.get('x-should-retry')]).toEqual([503, 'true']);
          await eventually(async () =>
            expect(Object.keys(await dumpRedis(link, fleet.prefix)).join()).not.toContain('reservation'),
          );
        });
      }),
    );
    expect(await budgetOf('crash')).toEqual({ spentMicroUsd: 1000, reservedMicroUsd: 0 });
    expect(await usageOf(fleet, 'crash', 1)).toMatchObject([{ microUsd: 1000, partials: 1, failures: 1 }]);
  }, 180_000);

  /** A permit that policy has given, as edge would have asked for it. */
  async function permitFor(caller, agent, body) {
    const { model, size } = readRequest('chat', Buffer.from(JSON.stringify(body)));
    const call = {
      v: 1,
      id: newId('att'),
      workspace: 'acme',
      agent,
      keyId: caller.id,
      keyEnv: 'prod',
      endpoint: 'chat',
      model,
      size,
      replyTo: newId('rep'),
    };
    await reservationsOf(link)(0).ask(call, 30_000);
    await eventually(async () =>
      expect(await link.run((redis) => redis.xlen(link.keys.replies(0, call.replyTo)))).toBe(1),
    );
    return async (presented) => {
      const url = `${fleet.env.COUNTERFOIL_DISPATCH_URL}/internal/v1/model-calls/0/acme/chat`;
      const headers = { authorization: `Bearer ${call.id}` };
      return (await fetch(url, { method: 'POST', headers, body: JSON.stringify(presented) })).status;
    };
  }

  it('keeps the reservation of a stream that outlasts an unused permit, which is released', async () => {
    const caller = await callerOf(fleet, 'slow');
    provider.script = { hold: 2 };
    const reading = drained(await streamOf(caller));
    const present = await permitFor(caller, 'slow', FLAT);
    await eventually(async () =>
      expect(await budgetOf('slow')).toEqual({ spentMicroUsd: 0, reservedMicroUsd: 1000 }),
    );
    expect(await present(FLAT)).toBe(504);
    provider.release();
    await reading;
    expect(await budgetOf('slow')).toEqual({ spentMicroUsd: 70, reservedMicroUsd: 0 });
  });

  it('honours a permit once, and only for the request that policy saw', async () => {
    const caller = await callerOf(fleet, 'direct');
    for (const change of [{ max_tokens: 999 }, { model: 'gpt-' }, { user: 'a longer body' }])
      expect(await (await permitFor(caller, 'direct', FLAT))({ ...FLAT, ...change })).toBe(403);
    const present = await permitFor(caller, 'direct', FLAT);
    expect((await Promise.all([present(FLAT), present(FLAT)])).sort()).toEqual([200, 504]);
    expect([provider.seen.length, await caller.spent()]).toEqual([1, 70]);
  });

  it('charges what was used when dispatch is stopped in mid-stream', async () => {
    const caller = await callerOf(fleet, 'drained');
    await fleet.remove(fleet.replicaOf('dispatch'));
    const dispatch = await fleet.add('dispatch', { COUNTERFOIL_DRAIN_MS: '100' });
    provider.script = { hold: 2 };
    const stream = (await streamOf(caller))[Symbol.asyncIterator]();
    await stream.next();
    await stream.next();
    expect(await fleet.remove(dispatch, 'SIGTERM')).toBe(0);
    await expect(stream.next()).rejects.toThrow(/stopping/);
    expect(await budgetOf('drained')).toEqual({ spentMicroUsd: 20, reservedMicroUsd: 0 });
    await fleet.add('dispatch');
  }, 120_000);

  it('gives each key its own budget, and refuses a model with no price under one', async () => {
    const [one, other] = [await callerOf(fleet, 'keyed'), await callerOf(fleet, 'keyed')];
    expect((await chat(one)).status).toBe(200);
    expect((await chat(one)).body.error).toMatchObject({
      code: 'budget_exceeded',
      message: expect.stringContaining("key's monthly budget has $0.00093 left"),
    });
    expect((await chat(other)).status).toBe(200);
    expect((await chat(other, ask('unpriced'))).body.error).toMatchObject({
      code: 'cost_unknown',
      message: expect.stringContaining('no price'),
    });
  });

  it('says when to retry past a rate, and not to where waiting cannot help', async () => {
    const caller = await callerOf(fleet, 'paced');
    const retryOf = ({ status, headers }) => [
      status,
      headers.get('x-should-retry'),
      Number(headers.get('retry-after-ms')) > 0,
    ];
    expect(retryOf(await chat(caller, ask('flat', { max_tokens: 1000 })))).toEqual([429, 'false', false]);
    expect((await chat(caller, ask('unpriced'))).status).toBe(200);
    expect(retryOf(await chat(caller))).toEqual([429, 'true', true]);
  });

  it('folds a settlement that is delivered twice once', async () => {
    const caller = await callerOf(fleet, 'twice');
    const stream = link.keys.stream(0, 'settlements');
    let fields;
    await fleet.without('receipts', async () => {
      expect((await chat(caller, ask('gpt-4o'))).status).toBe(200);
      [[, fields]] = await link.run((redis) => redis.xrevrange(stream, '+', '-', 'COUNT', 1));
      await link.run((redis) => redis.xadd(stream, '*', ...fields));
    });
    await usageOf(fleet, 'twice', 1);
    await link.run((redis) => redis.xadd(stream, '*', ...fields));
    await eventually(async () => expect(await link.run((redis) => redis.xlen(stream))).toBe(0));
    expect(await usageOf(fleet, 'twice', 1)).toMatchObject([{ microUsd: GPT_COST }]);
  }, 120_000);

  it('reports usage as CSV in which a name stays text, with the count of dropped events', async () => {
    await chat(await callerOf(fleet, 'csv'), ask('=SUM(1,"2")'));
    const dropped = [
      { workspace: 'acme', day: '2026-01-01', events: 3 },
      { workspace: 'other', day: '2026-01-01', events: 5 },
    ];
    await link.run((redis) =>
      redis.xadd(link.keys.stream(0, 'usage'), '*', 'm', JSON.stringify({ v: 1, events: [], dropped })),
    );
    await usageOf(fleet, 'csv', 1);
    await eventually(async () => expect((await fleet.admin('GET', '/usage')).body.dropped).toBe(3));
    const env = { COUNTERFOIL_ADMIN_URL: fleet.adminUrl, COUNTERFOIL_ADMIN_TOKEN: fleet.adminToken };
    const { stdout, stderr } = await runCli(['usage', '--csv', '--by', 'agent,model'], { env });
    expect(stdout).toMatch(
      /^agent,kind,name,calls,failures,mean_ms,input,cache_read,cache_write,output,partial,usd\r\n/,
    );
    expect(stdout).toMatch(/^csv,model,"'=SUM\(1,""2""\)",1,0,\d+,12,0,0,7,0,0\.000019$/m);
    expect(stderr).toMatch(/^3 usage events dropped/);
  });

  it('has no prompt, answer or provider secret in Redis, SQL or logs, after errors too', async () => {
    const caller = await callerOf(fleet, 'lost');
    provider.script = {
      status: 400,
      replay: JSON.stringify({ error: { message: PROMPT + PROVIDER_KEYS.OPENAI_KEY } }),
    };
    for (const body of [FLAT, `{"${PROMPT}`, { ...FLAT, model: 'claude-s', [PROMPT]: 1 }])
      expect((await chat(caller, body)).status).toBe(400);
    await usageOf(fleet, 'lost', 2);
    await expectNoCanary();
  });

  it('restores spend from SQL after Redis has lost its data', async () => {
    const [before, caller] = [await budgetOf('crowd'), await callerOf(fleet, 'crowd')];
    expect(before.spentMicroUsd).toBe(50_000);
    await link.run(async (redis) => redis.del(await redis.keys(`${fleet.prefix}:*`)));
    await eventually(async () => expect(await budgetOf('crowd')).toEqual(before));
    await eventually(async () => expect((await chat(caller)).status).toBe(402));
    expect(provider.seen).toEqual([]);
  });
});
