import { databases, eventually, Gateway, testLink, Vendor } from '#libs/testkit';
import { approvalFiles, FINANCE_RULE, hold, LEGAL_RULE, newRefund, signIn } from './support/approvals.js';
import { ORDER } from './support/fleet.js';
import { verdictOn } from './support/ledger.js';
import { SHOP_TOKEN } from './support/shop.js';

describe.each(databases)('approvals on $name', ({ create }) => {
  let vendor, gateway, key, lead, deputy, counsel;
  let applied;
  async function apply(options?) {
    applied = options;
    expect((await gateway.admin('PUT', '', { files: approvalFiles(vendor.url, options) })).status).toBe(200);
  }
  const shown = async (id) => (await gateway.admin('GET', `/approvals/${id}`)).body;
  const listed = async (query, who = { send: gateway.admin.bind(gateway) }) =>
    (await who.send('GET', `/approvals?${query}`)).body.approvals.map(({ id }) => id);

  beforeAll(async () => {
    vendor = await Vendor.start();
    const env = { SHOP_TOKEN, DATABASE_URL: await create() };
    gateway = await Gateway.start({ files: approvalFiles(vendor.url), env });
    ({ key } = await gateway.createKey('support'));
    [lead, deputy, counsel] = await Promise.all(
      ['finance-lead', 'finance-deputy', 'counsel'].map((name) => signIn(gateway, name)),
    );
  });
  beforeEach(async () => {
    vendor.reset();
    if (applied) await apply();
  });
  afterAll(async () => {
    await gateway?.stop();
    await vendor.stop();
  });

  it('holds a call, runs it once when approved, and names the approver in the ledger', async () => {
    const held = await hold(gateway, key);
    expect(held.error).toMatchObject({ approvers: ['finance'], retryable: false });
    const approved = await lead.approve(held.id, { reason: 'Damaged in transit' });
    expect(approved).toMatchObject({ status: 200, body: { id: held.id, state: 'approved', waitingFor: [] } });
    expect(vendor.seen).toEqual([]);

    const { receipt } = await held.again();
    expect(receipt.outcome).toBe('succeeded');
    expect((await hold(gateway, key, held.args)).id).not.toBe(held.id);
    expect(vendor.seen.map(({ body }) => JSON.parse(body))).toEqual([held.args.body]);

    const decision = {
      approvalId: held.id,
      decision: 'approved',
      person: 'finance-lead',
      groups: ['finance'],
      reason: 'Damaged in transit',
      at: expect.stringMatching(/^20.*Z$/),
    };
    expect(await shown(held.id)).toMatchObject({
      state: 'spent',
      spentBy: receipt.id,
      decisions: [decision],
    });
    const entries = await gateway.entries();
    expect(entries.filter(({ approvalId }) => approvalId === held.id)).toMatchObject([
      { kind: 'approval', receiptId: held.receiptId, ...decision },
    ]);
    const receiptOf = async (id) => (await gateway.admin('GET', `/receipts/${id}`)).body;
    expect(await receiptOf(held.receiptId)).toMatchObject({ outcome: 'held', decisions: [decision] });
    expect((await receiptOf(receipt.id)).approvals).toEqual([{ id: held.id, heldReceiptId: held.receiptId }]);

    const bundle = await gateway.admin('GET', `/ledger/bundle?receiptId=${receipt.id}`);
    const { findings } = await verdictOn(bundle.text, (await gateway.admin('GET', '/ledger/key')).body.vkey);
    expect(findings.at(-1)).toMatchObject({ receiptId: receipt.id, approvals: [{ entry: decision }] });
  });

  it('shows the exact arguments, and the policy as it read when it held the call', async () => {
    const text = '{"body":{"amount":9000,"reference":4611686018427387905}}';
    const { body } = await gateway.edge(key, 'POST', '/v1/tools/shop.createRefund', `{"arguments":${text}}`);
    await apply({ rules: [FINANCE_RULE.replace('5000', '6000')] });
    expect((await lead.send('GET', `/approvals/${body.error.approvalId}`)).body).toMatchObject({
      state: 'pending',
      agent: 'support',
      tool: 'shop.createRefund',
      arguments: text,
      rules: [{ policy: 'large-refunds', group: 'finance', text: FINANCE_RULE }],
    });
  });

  it('makes one request however often, and in whatever order of keys, the call is repeated', async () => {
    const before = await listed('limit=1000');
    const { amount, note } = newRefund().body;
    const bodies = [
      { amount, note },
      { note, amount },
    ];
    const holds = await Promise.all(
      Array.from({ length: 10 }, (_, at) => hold(gateway, key, { body: bodies[at % 2] })),
    );
    expect(new Set(holds.map(({ id }) => id)).size).toBe(1);
    expect(new Set(holds.map(({ receiptId }) => receiptId)).size).toBe(10);
    expect(await listed('limit=1000')).toEqual([holds[0].id, ...before]);
  });

  it('binds an approval to the agent and the arguments', async () => {
    const held = await hold(gateway, key);
    await lead.approve(held.id);
    const others = [
      await hold(gateway, (await gateway.createKey('owned')).key, held.args),
      await hold(gateway, key, { body: { ...held.args.body, amount: 9001 } }),
      await hold(gateway, key, { body: { amount: 9000 } }),
    ];
    expect(others.map(({ id }) => id)).not.toContain(held.id);
    expect(vendor.seen).toEqual([]);
    const { key: newKey } = await gateway.createKey('support');
    expect((await gateway.call(newKey, 'shop.createRefund', held.args)).status).toBe(200);
  });

  it('binds an approval to the tool', async () => {
    await apply({
      rules: ['@approvers("finance") forbid (principal, action, resource) unless { context.approved };'],
    });
    const call = async (tool) => (await gateway.call(key, tool, ORDER)).body;
    await lead.approve((await call('shop.getOrder')).error.approvalId);
    const { error, receipt } = await call('shop.deleteOrder');
    expect(receipt.outcome).toBe('held');
    expect((await call('shop.getOrder')).receipt.outcome).toBe('succeeded');
    await lead.approve(error.approvalId);
    const deleted = await call('shop.deleteOrder');
    expect(await shown(error.approvalId)).toMatchObject({ state: 'spent', spentBy: deleted.receipt.id });
    expect(vendor.seen.map(({ method }) => method)).toEqual(['GET', 'DELETE']);
  });

  it('replays an approved call under its idempotency key, with no second approval', async () => {
    const keyed = { 'idempotency-key': 'approved-once' };
    const held = await hold(gateway, key);
    expect((await held.again(keyed)).error.approvalId).toBe(held.id);
    await lead.approve(held.id);
    const { receipt } = await held.again(keyed);
    expect((await held.again(keyed)).receipt).toEqual({ ...receipt, outcome: 'succeeded' });
    expect(vendor.seen).toHaveLength(1);
  });

  it('tells the agent of a rejection and its reason, and takes no later approval', async () => {
    const held = await hold(gateway, key);
    expect((await lead.reject(held.id, { reason: 'Already "refunded"' })).body.state).toBe('rejected');
    expect(await held.again()).toMatchObject({
      error: { code: 'approval_rejected', message: expect.stringContaining('Already \\"refunded\\"') },
      receipt: { outcome: 'denied' },
    });
    expect(await deputy.approve(held.id)).toMatchObject({
      status: 409,
      body: { error: { state: 'rejected', message: expect.stringContaining('rejected by finance-lead') } },
    });
    expect((await shown(held.id)).state).toBe('rejected');
    expect(vendor.seen).toEqual([]);
  });

  it('lets a request expire, approved or not', async () => {
    await apply({ more: 'approvals: { expires_after: 4s }' });
    const approved = await hold(gateway, key);
    expect((await lead.approve(approved.id)).status).toBe(200);
    const unanswered = await hold(gateway, key);
    await eventually(async () => expect((await shown(unanswered.id)).state).toBe('expired'));
    expect(await lead.approve(unanswered.id)).toMatchObject({
      status: 409,
      body: { error: { code: 'conflict', message: expect.stringContaining('expired at') } },
    });
    expect(await listed('state=expired')).toEqual([unanswered.id, approved.id]);
    expect(await listed('state=pending')).not.toContain(unanswered.id);
    for (const { id, args } of [approved, unanswered])
      expect((await hold(gateway, key, args)).id).not.toBe(id);
    expect(vendor.seen).toEqual([]);
  });

  it('does not burn an approval on a call that a limit refuses', async () => {
    const limit = (max) => ({
      more: `limits: [{ tool: shop.createRefund, sum: args.body.amount, max: ${max}, window: month }]`,
    });
    await apply(limit(10_000));
    const held = await hold(gateway, key);
    await lead.approve(held.id);
    expect((await gateway.call(key, 'shop.createRefund', newRefund(2000))).status).toBe(200);
    expect((await held.again()).error.code).toBe('limit_exceeded');
    expect((await shown(held.id)).state).toBe('approved');
    await apply(limit(11_000));
    expect((await held.again()).receipt.outcome).toBe('succeeded');
  });

  it('holds again for a rule that was edited after the approval', async () => {
    const held = await hold(gateway, key);
    await lead.approve(held.id);
    await apply({ rules: [FINANCE_RULE.replace('5000', '4000')] });
    const second = await hold(gateway, key, held.args);
    expect(second.id).not.toBe(held.id);
    await lead.approve(second.id);
    expect((await held.again()).receipt.outcome).toBe('succeeded');
  });

  it('holds again for a new rule alone, and then spends both approvals', async () => {
    const held = await hold(gateway, key);
    await lead.approve(held.id);
    await apply({ rules: [FINANCE_RULE, LEGAL_RULE.replace('100000', '8000')] });
    const second = await hold(gateway, key, held.args);
    expect(second.error.approvers).toEqual(['legal']);
    await counsel.approve(second.id);
    const { receipt } = await held.again();
    for (const { id } of [held, second]) expect((await shown(id)).spentBy).toBe(receipt.id);
  });

  it('denies an approved call that a plain forbid now stops', async () => {
    const held = await hold(gateway, key);
    await lead.approve(held.id);
    await apply({
      rules: [FINANCE_RULE, 'forbid (principal, action == Action::"shop.createRefund", resource);'],
    });
    expect((await held.again()).error.code).toBe('policy_denied');
    expect(vendor.seen).toEqual([]);
  });

  it('waits for each of two groups', async () => {
    const held = await hold(gateway, key, newRefund(200_000));
    expect(held.error.approvers.toSorted()).toEqual(['finance', 'legal']);
    expect((await lead.approve(held.id)).body).toMatchObject({ state: 'pending', waitingFor: ['legal'] });
    expect(await deputy.approve(held.id)).toMatchObject({
      status: 409,
      body: { error: { message: 'This request is already approved for finance. It waits for legal.' } },
    });
    expect((await hold(gateway, key, held.args)).id).toBe(held.id);
    expect((await counsel.approve(held.id)).body.state).toBe('approved');
    expect((await held.again()).receipt.outcome).toBe('succeeded');
    const { decisions } = (await gateway.admin('GET', `/receipts/${held.receiptId}`)).body;
    expect(decisions.map(({ person }) => person)).toEqual(['finance-lead', 'counsel']);
  });

  it('takes one of many racing decisions, and the agent meets that one', async () => {
    const held = await hold(gateway, key);
    const answers = await Promise.all(
      Array.from({ length: 12 }, (_, at) => (at % 2 ? lead.approve(held.id) : deputy.reject(held.id))),
    );
    expect(answers.map(({ status }) => status).sort()).toEqual([200, ...Array(11).fill(409)]);
    const { state } = answers.find(({ status }) => status === 200).body;
    expect((await held.again()).receipt.outcome).toBe(state === 'approved' ? 'succeeded' : 'denied');
    const entries = (await gateway.entries()).filter(({ approvalId }) => approvalId === held.id);
    expect(entries).toMatchObject([{ decision: state }]);
  });

  it('shows a person the requests of their groups only, a page at a time', async () => {
    const [both, financeOnly] = [await hold(gateway, key, newRefund(200_000)), await hold(gateway, key)];
    expect(await listed('state=pending&limit=2', lead)).toEqual([financeOnly.id, both.id]);
    expect(await listed('limit=1', counsel)).toEqual([both.id]);
    expect((await lead.send('GET', '/approvals?limit=1')).body.nextBefore).toBe(financeOnly.id);
    expect(await listed(`limit=1&before=${financeOnly.id}`, lead)).toEqual([both.id]);
    expect(await listed('agent=reader', lead)).toEqual([]);
    expect((await counsel.send('GET', `/approvals/${financeOnly.id}`)).status).toBe(404);
  });

  it('keeps any text as a reason', async () => {
    const held = await hold(gateway, key);
    const reason = "'); drop table approvals; --\u0000\n🐢";
    await lead.approve(held.id, { reason: `${reason}\ud800` });
    await eventually(async () => {
      const { decisions } = (await gateway.admin('GET', `/receipts/${held.receiptId}`)).body;
      expect(decisions).toMatchObject([{ reason: `${reason}\uFFFD` }]);
    });
  });

  it('keeps pending requests when Redis loses its data, and ends approved ones', async () => {
    const [approved, pending] = [await hold(gateway, key), await hold(gateway, key)];
    await lead.approve(approved.id);
    const link = await testLink();
    await link.run(async (redis) => redis.del(await redis.keys(`*${gateway.prefix}*`)));
    await link.close();
    await eventually(async () => expect((await shown(approved.id)).state).toBe('expired'));
    expect((await eventually(() => hold(gateway, key, pending.args))).id).toBe(pending.id);
    const fresh = await eventually(() => hold(gateway, key, approved.args));
    await lead.approve(fresh.id);
    expect((await fresh.again()).receipt.outcome).toBe('succeeded');
  });
});
