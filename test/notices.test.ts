import { Webhook } from 'standardwebhooks';
import { eventually, Gateway, Vendor } from '#libs/testkit';
import { approvalFiles, hold, newRefund, signIn } from './support/approvals.js';
import { SHOP_TOKEN } from './support/shop.js';
import {
  CHANNEL,
  pressForm,
  SLACK_SIGNING_SECRET,
  SLACK_TOKEN,
  slackAnswer,
  slackHeaders,
} from './support/slack.js';

const HOOK_SECRET = `whsec_${Buffer.from('CANARY-signs-the-notices').toString('base64')}`;

let vendor, receiver, slack, gateway, key, lead, counsel;

beforeAll(async () => {
  [vendor, receiver, slack] = await Promise.all([Vendor.start(), Vendor.start(), Vendor.start()]);
  const hook = (path) => `target: webhook, url: "${receiver.url}${path}", secret: HOOK_SECRET`;
  const more = `notices:
  all: { ${hook('/all/')}, allow_private: true }
  wake: { ${hook('/wake')}, allow_private: true, events: [approval.approved] }
  legal: { ${hook('/legal')}, allow_private: true, groups: [legal] }
  guarded: { ${hook('/guarded')}, events: [approval.rejected] }
  chat:
    target: slack
    channel: ${CHANNEL}
    secret: SLACK_TOKEN
    signing_secret: SLACK_SIGNING_SECRET
    base_url: ${slack.url}/api
    allow_private: true`;
  const env = { SHOP_TOKEN, HOOK_SECRET, SLACK_TOKEN, SLACK_SIGNING_SECRET };
  gateway = await Gateway.start({ files: approvalFiles(vendor.url, { more }), env });
  ({ key } = await gateway.createKey('support'));
  [lead, counsel] = [await signIn(gateway, 'finance-lead'), await signIn(gateway, 'counsel')];
});
beforeEach(() => {
  receiver.respond = Vendor.echo;
  slack.respond = slackAnswer;
});
afterAll(async () => {
  await gateway?.stop();
  await Promise.all([vendor.stop(), receiver.stop(), slack.stop()]);
});

const sentTo = (mock, url, about) =>
  mock.seen.filter((seen) => seen.url === url && seen.body.includes(about));

/** Waits until `count` requests that mention `about` have come to `url`. */
const arrivals = (mock, url, about, count) =>
  eventually(() => {
    expect(sentTo(mock, url, about)).toHaveLength(count);
    return sentTo(mock, url, about);
  });

describe('a webhook', () => {
  const verified = ({ body, headers }) => new Webhook(HOOK_SECRET).verify(body, headers);
  const typesAt = async (url, id, count) =>
    (await arrivals(receiver, url, id, count)).map((seen) => verified(seen).type).sort();

  it('announces a request once, and its approval, with what the agent needs to call again', async () => {
    const held = await hold(gateway, key);
    await held.again();
    const [requested] = await arrivals(receiver, '/all/', held.id, 1);
    expect(verified(requested)).toMatchObject({
      type: 'approval.requested',
      workspace: 'acme',
      timestamp: expect.stringMatching(/^20.*Z$/),
      data: { id: held.id, state: 'pending', agent: 'support', heldReceiptId: held.receiptId },
    });

    const page = `${gateway.adminUrl}/console/acme/approvals/${held.id}`;
    expect(verified(requested).data.url).toBe(page);
    expect((await arrivals(slack, '/api/chat.postMessage', held.id, 1))[0].body).toContain(`"url":"${page}"`);

    await lead.approve(held.id, { reason: 'fine' });
    const { data } = verified((await arrivals(receiver, '/wake', held.id, 1))[0]);
    expect(data.decisions).toMatchObject([{ person: 'finance-lead', reason: 'fine' }]);
    expect((await gateway.call(key, data.tool, JSON.parse(data.arguments))).status).toBe(200);
    const all = await arrivals(receiver, '/all/', held.id, 2);
    expect(new Set(all.map(({ headers }) => headers['webhook-id'])).size).toBe(2);
    expect(sentTo(receiver, '/legal', held.id)).toEqual([]);
  });

  it('says "approved" only once every group has', async () => {
    const { id } = await hold(gateway, key, newRefund(200_000));
    await lead.approve(id);
    await counsel.approve(id);
    expect(await typesAt('/legal', id, 3)).toEqual([
      'approval.approved',
      'approval.partly_approved',
      'approval.requested',
    ]);
    expect(await typesAt('/wake', id, 1)).toEqual(['approval.approved']);
  });

  it('is tried again under the same id, and a redirect is not followed', async () => {
    const args = newRefund();
    const statuses = [500, 302];
    receiver.respond = ({ body }, response) =>
      response
        .writeHead((body.includes(args.body.note) && statuses.shift()) || 204, { location: '/moved' })
        .end();
    const { id } = await hold(gateway, key, args);
    const tries = await arrivals(receiver, '/all/', id, 3);
    expect(tries.map(verified)).toEqual(Array(3).fill(verified(tries[0])));
    expect(new Set(tries.map(({ headers }) => headers['webhook-id'])).size).toBe(1);
    expect(sentTo(receiver, '/moved', '')).toEqual([]);
    expect(sentTo(slack, '/api/chat.postMessage', id)).toHaveLength(1);
  });

  it('does not go to a private address without allow_private', async () => {
    const { id } = await hold(gateway, key);
    await lead.reject(id);
    expect(await typesAt('/all/', id, 2)).toEqual(['approval.rejected', 'approval.requested']);
    await eventually(() =>
      expect(gateway.logs).toMatch(/did not reach guarded of workspace acme.*not public/),
    );
    expect(sentTo(receiver, '/guarded', '')).toEqual([]);
  });

  it('is given up when its URL is gone', async () => {
    receiver.respond = (_, response) => response.writeHead(410).end();
    await hold(gateway, key);
    await eventually(() => expect(gateway.logs).toContain('a notice was dropped: its URL is gone'));
  });
});

describe('Slack', () => {
  const called = async (method, about, count = 1) =>
    JSON.parse((await arrivals(slack, `/api/chat.${method}`, about, count)).at(-1).body);
  const buttonsOf = ({ blocks }) => blocks.find(({ type }) => type === 'actions')?.elements ?? [];
  const post = (form, headers = slackHeaders(form), workspace = 'acme') =>
    fetch(`${gateway.url}/v1/slack/${workspace}`, { method: 'POST', body: form, headers });
  const press = async (member, button) => expect((await post(pressForm(member, button))).status).toBe(200);
  const shown = async (id) => (await gateway.admin('GET', `/approvals/${id}`)).body;

  async function asked(args?, agentKey = key) {
    const held = await hold(gateway, agentKey, args);
    const message = await called('postMessage', held.id);
    const [approve, reject] = buttonsOf(message);
    return { ...held, message, approve, reject };
  }

  it('gets a message whose Approve button decides as the person who pressed it', async () => {
    const held = await asked();
    expect(held.message).toMatchObject({ channel: CHANNEL, unfurl_links: false });
    expect([held.approve.text.text, held.reject.text.text]).toEqual(['Approve', 'Reject']);
    await press('U0FINANCE', held.approve);
    const updated = await called('update', held.id);
    expect(updated).toMatchObject({ channel: CHANNEL, ts: expect.stringMatching(/^1700000000\./) });
    expect(JSON.stringify(updated.blocks)).toContain('finance-lead approved for finance');
    expect(buttonsOf(updated)).toEqual([]);
    expect((await held.again()).receipt.outcome).toBe('succeeded');
    expect((await gateway.entries()).filter(({ approvalId }) => approvalId === held.id)).toMatchObject([
      { kind: 'approval', decision: 'approved', person: 'finance-lead' },
    ]);
  });

  it('keeps the buttons until every group has spoken, however each decides', async () => {
    const held = await asked(newRefund(200_000));
    await lead.approve(held.id);
    const partly = await called('update', held.id);
    expect(partly.text).toMatch(/^Waiting for legal:/);
    await press('U0COUNSEL', buttonsOf(partly)[1]);
    expect((await called('update', held.id, 2)).text).toMatch(/^Rejected:/);
    expect((await held.again()).error.code).toBe('approval_rejected');
  });

  it('tells a stranger, a person of another group and the owner why a press did nothing', async () => {
    const held = await asked(undefined, (await gateway.createKey('owned')).key);
    for (const [member, why] of [
      ['U0STRANGER', 'has your Slack id'],
      ['U0COUNSEL', 'is for finance to decide'],
      ['U0SUPPORT', 'owner of agent owned'],
    ]) {
      await press(member, held.approve);
      expect(await called('postEphemeral', why)).toMatchObject({ user: member, channel: CHANNEL });
    }
    expect(await shown(held.id)).toMatchObject({ state: 'pending', decisions: [] });
  });

  it('refuses a press that is unsigned, altered, stale or for another workspace', async () => {
    const held = await asked();
    const form = pressForm('U0FINANCE', held.approve);
    const answers = await Promise.all([
      post(form, {}),
      post(form, slackHeaders(form, { secret: 'another app' })),
      post(form, slackHeaders(pressForm('U0COUNSEL', held.approve))),
      post(form, slackHeaders(form, { at: Date.now() - 6 * 60_000 })),
      post(form, slackHeaders(form), 'nowhere'),
    ]);
    expect(answers.map(({ status }) => status)).toEqual(Array(5).fill(401));
    expect((await post('ssl_check=1')).status).toBe(200);
    await press('U0FINANCE', held.reject);
    await called('update', held.id);
    expect((await shown(held.id)).decisions).toMatchObject([{ decision: 'rejected' }]);
  });

  it('shows one message, decided, if it was refusing when the decision came', async () => {
    slack.respond = (_, response) =>
      response
        .writeHead(200, { 'content-type': 'application/json' })
        .end('{"ok":false,"error":"not_in_channel"}');
    const { id } = await hold(gateway, key);
    await lead.approve(id);
    await eventually(() => expect(gateway.logs).toContain('Slack refused chat.postMessage: not_in_channel'));
    const taken = [];
    slack.respond = (seen, response) => {
      if (seen.body.includes(id)) taken.push(seen);
      slackAnswer(seen, response);
    };
    await eventually(() => expect(JSON.parse(taken.at(-1).body).text).toMatch(/^Approved:/));
    expect(taken.filter(({ url }) => url.endsWith('postMessage'))).toHaveLength(1);
  });
});

it('lets no secret into a log or a body', () => {
  const written = [gateway.logs, ...[...receiver.seen, ...slack.seen].map(({ body }) => body)].join();
  for (const secret of [HOOK_SECRET.slice(6), SLACK_TOKEN, SLACK_SIGNING_SECRET, lead.token])
    expect(written).not.toContain(secret);
});
