import { databases, eventually, Fleet, Vendor } from '#libs/testkit';
import { approvalFiles, hold, signIn } from './support/approvals.js';
import { SHOP_TOKEN } from './support/shop.js';
import {
  CHANNEL,
  pressForm,
  SLACK_SIGNING_SECRET,
  SLACK_TOKEN,
  slackAnswer,
  slackHeaders,
} from './support/slack.js';

let vendor, slack, fleet, key, lead;

beforeAll(async () => {
  [vendor, slack] = await Promise.all([Vendor.start(), Vendor.start()]);
  slack.respond = slackAnswer;
  fleet = await Fleet.start({ DATABASE_URL: await databases.at(-1).create() });
  await fleet.add('policy');
  const chat = {
    target: 'slack',
    channel: CHANNEL,
    secret: 'SLACK_TOKEN',
    signing_secret: 'SLACK_SIGNING_SECRET',
    base_url: slack.url,
    allow_private: true,
  };
  const files = approvalFiles(vendor.url, { more: `notices: ${JSON.stringify({ chat })}` });
  expect((await fleet.admin('PUT', '', { files })).status).toBe(200);
  for (const [name, value] of Object.entries({ SHOP_TOKEN, SLACK_TOKEN, SLACK_SIGNING_SECRET }))
    await fleet.admin('PUT', `/secrets/${name}`, { value });
  ({ key } = await fleet.createKey('support'));
  lead = await signIn(fleet, 'finance-lead');
}, 180_000);
beforeEach(() => vendor.reset());
afterAll(async () => {
  await fleet?.stop();
  await Promise.all([vendor.stop(), slack.stop()]);
});

/** How many calls each replica of policy has decided. */
function decidedByEach() {
  const replicas = fleet.replicas.filter(({ service }) => service === 'policy');
  return Promise.all(
    replicas.map(async ({ url }) => {
      const metrics = await (await fetch(`${url}/metrics`)).text();
      const counts = metrics.matchAll(/^counterfoil_message_seconds_count\{stream="calls".* (\d+)$/gm);
      return [...counts].reduce((sum, [, count]) => sum + Number(count), 0);
    }),
  );
}

test('over two replicas of policy, 50 racing retries of one approved call make one effect', async () => {
  let bothRaced = false;
  // Redis chooses the replica, so a round that one of them had to itself is played again.
  for (let round = 0; round < 10 && !bothRaced; round++) {
    vendor.reset();
    const held = await hold(fleet, key);
    await lead.approve(held.id);
    const before = await decidedByEach();
    const answers = await Promise.all(Array.from({ length: 50 }, () => held.again()));
    bothRaced = (await decidedByEach()).every((count, at) => count > before[at]);

    expect(vendor.seen).toHaveLength(1);
    expect(answers.map(({ receipt }) => receipt.outcome).sort()).toEqual([
      ...Array(49).fill('held'),
      'succeeded',
    ]);
    const asked = new Set(answers.flatMap(({ error }) => error?.approvalId ?? []));
    expect(asked.size).toBe(1);
    expect(asked).not.toContain(held.id);
  }
  expect(bothRaced).toBe(true);
});

test('under one idempotency key, all 50 get the one result and nobody is asked again', async () => {
  const held = await hold(fleet, key);
  await lead.approve(held.id);
  const answers = await Promise.all(
    Array.from({ length: 50 }, () => held.again({ 'idempotency-key': 'race' })),
  );
  expect(new Set(answers.map(({ receipt }) => `${receipt.id} ${receipt.outcome}`))).toEqual(
    new Set([`${answers[0].receipt.id} succeeded`]),
  );
  expect(vendor.seen).toHaveLength(1);
  expect((await lead.send('GET', '/approvals?limit=1')).body.approvals).toMatchObject([{ id: held.id }]);
});

test('with control down, an approved call runs, a new one is held, and a press in Slack is kept', async () => {
  const approved = await hold(fleet, key);
  await lead.approve(approved.id);
  const held = await fleet.without('control', async () => {
    expect((await approved.again()).receipt.outcome).toBe('succeeded');
    const fresh = await hold(fleet, key);
    await eventually(() => expect(slack.seen.some(({ body }) => body.includes(fresh.id))).toBe(true));
    const body = pressForm('U0FINANCE', { action_id: 'approve', value: fresh.id });
    const pressed = await fetch(`${fleet.url}/v1/slack/acme`, {
      method: 'POST',
      body,
      headers: slackHeaders(body),
    });
    expect(pressed.status).toBe(200);
    return fresh;
  });
  await eventually(async () => expect((await held.again()).receipt.outcome).toBe('succeeded'));
  expect(vendor.seen).toHaveLength(2);
}, 120_000);

test('a decision made while receipts is down reaches the ledger and Slack once it is back', async () => {
  const held = await hold(fleet, key);
  await fleet.without('receipts', async () => expect((await lead.reject(held.id)).status).toBe(200));
  await eventually(async () => {
    const { decisions } = (await fleet.admin('GET', `/receipts/${held.receiptId}`)).body;
    expect(decisions).toMatchObject([{ decision: 'rejected', person: 'finance-lead' }]);
    expect(slack.seen.findLast(({ body }) => body.includes(held.id)).body).toContain(
      'Rejected: agent support',
    );
  });
}, 120_000);
