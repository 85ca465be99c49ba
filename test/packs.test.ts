import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import {
  eventually,
  Gateway,
  runCli,
  scratchFolder,
  signGitHub,
  signStripe,
  signTwilioForm,
  Vendor,
  writeFiles,
} from '#libs/testkit';
import { readSources } from '#libs/workspace';

const ACCOUNT = `AC${'a'.repeat(32)}`;
const MESSAGE = `SM${'b'.repeat(32)}`;
const CALLBACK = 'https://gateway.example/v1/webhooks/acme/twilio';
const SECRET = 'whsec_dummy-signing-secret';
const REPO = { owner: 'acme', repo: 'app' };
let vendor, gateway, key, approver;

beforeAll(async () => {
  vendor = await Vendor.start();
  const dir = await scratchFolder();
  await writeFiles(dir, {
    'workspace.yaml': `version: 1
workspace: acme
agents:
  support: { groups: [stripe-users, github-users, twilio-users, sms-users], tools: ["*"] }
  outsider: { tools: ["*"] }
people:
  lead: { groups: [finance, maintainers, messaging] }
`,
  });
  const account = ['--set', `account_sid=${ACCOUNT}`];
  for (const args of [
    ['stripe'],
    ['github'],
    ['twilio', ...account, '--set', `webhook_url=${CALLBACK}`],
    ['sms', '--pack', 'twilio', ...account],
  ]) {
    const added = await runCli([
      'connectors',
      'add',
      ...args,
      '--dir',
      dir,
      '--base-url',
      vendor.url,
      '--allow-private',
    ]);
    expect(added).toMatchObject({ code: 0 });
  }
  const names = [
    'STRIPE_API_KEY',
    'STRIPE_WEBHOOK_SECRET',
    'GITHUB_TOKEN',
    'GITHUB_WEBHOOK_SECRET',
    'TWILIO_AUTH_TOKEN',
    'SMS_AUTH_TOKEN',
  ];
  gateway = await Gateway.start({
    files: await readSources(dir),
    env: Object.fromEntries(names.map((name) => [name, SECRET])),
  });
  await rm(dir, { recursive: true });
  ({ key } = await gateway.createKey('support'));
  approver = (await gateway.admin('POST', '/people/lead/tokens')).body.token;
}, 240_000);
afterAll(() => Promise.all([gateway.stop(), vendor.stop()]));

/** `written` answers a write, and `null` drops it. `read` answers each read. */
function answer(written, read = written) {
  vendor.reset();
  vendor.respond = ({ method }, response) => {
    const body = method === 'GET' ? read : written;
    if (body === null) response.destroy();
    else response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  };
}

async function call(tool, args) {
  return (await gateway.call(key, tool, args)).body;
}

async function callApproved(tool, args) {
  const { error } = await call(tool, args);
  expect([error.code, vendor.seen.filter(({ method }) => method !== 'GET')]).toEqual([
    'approval_required',
    [],
  ]);
  const url = `${gateway.adminUrl}/admin/v1/workspaces/acme/approvals/${error.approvalId}/approve`;
  const headers = { authorization: `Bearer ${approver}`, 'content-type': 'application/json' };
  await fetch(url, { method: 'POST', headers, body: '{"reason":"Checked"}' });
  return call(tool, args);
}

const becomes = ({ receipt }, verification, trust = 'gateway_observed') =>
  eventually(async () =>
    expect((await gateway.admin('GET', `/receipts/${receipt.id}`)).body).toMatchObject({
      verification,
      trust,
    }),
  );

test('the starter policies apply with no warning, and permit only their groups', async () => {
  const checked = await runCli(['policy', 'validate', gateway.folder, '--json']);
  expect(JSON.parse(checked.stdout)).toMatchObject({ ok: true, warnings: [] });
  const outsider = await gateway.createKey('outsider');
  expect((await gateway.call(outsider.key, 'stripe.listCustomers')).body.error.code).toBe('policy_denied');
  expect(await readFile(join(gateway.folder, 'workspace.yaml'), 'utf8')).not.toContain('{{');
});

describe('Stripe', () => {
  const refund = (id, status, amount = 1200) => ({ id, object: 'refund', amount, status });
  const announce = (object, idempotency_key = null) => {
    const event = {
      id: `evt_${Math.random()}`,
      created: Math.ceil(Date.now() / 1000),
      data: { object },
      request: { idempotency_key },
    };
    return gateway.webhook('stripe', signStripe(SECRET, event));
  };

  it('refunds once as a form, verifies it, and hears when it fails later', async () => {
    answer(refund('re_1', 'succeeded'));
    const args = { body: { payment_intent: 'pi_1', amount: 1200, metadata: { ticket: 'a&b' } } };
    const made = await call('stripe.createRefund', args);
    expect((await call('stripe.createRefund', args)).receipt.id).toBe(made.receipt.id);
    const [post, ...others] = vendor.seen.filter(({ method }) => method === 'POST');
    expect(others).toEqual([]);
    expect(Object.fromEntries(new URLSearchParams(post.body))).toEqual({
      payment_intent: 'pi_1',
      amount: '1200',
      'metadata[ticket]': 'a&b',
    });
    expect(post.headers).toMatchObject({
      'idempotency-key': made.receipt.id,
      'stripe-version': '2026-12-16.endive',
    });
    await becomes(made, 'verified');
    await announce(refund('re_1', 'failed'));
    await becomes(made, 'contradicted', 'vendor_signed');
  });

  it("does not take the charge's status for the refund's", async () => {
    answer(refund('re_2', 'pending'));
    const made = await call('stripe.createRefund', { body: { charge: 'ch_2', amount: 1200 } });
    await announce({ id: 'ch_2', object: 'charge', amount: 1200, status: 'succeeded' }, made.receipt.id);
    await announce(refund('re_2', 'canceled'));
    await becomes(made, 'contradicted', 'vendor_signed');
    const { evidence } = (await gateway.admin('GET', `/receipts/${made.receipt.id}`)).body;
    expect(evidence).toHaveLength(1);
  });

  it('holds a large refund and a cancellation, and refuses a refund with no amount', async () => {
    answer({ id: 'sub_1', status: 'canceled' });
    expect((await call('stripe.createRefund', { body: { charge: 'ch_3' } })).error.code).toBe(
      'invalid_arguments',
    );
    expect((await call('stripe.createRefund', { body: { charge: 'ch_3', amount: 5001 } })).error.code).toBe(
      'approval_required',
    );
    await becomes(
      await callApproved('stripe.cancelSubscription', { path: { subscription_exposed_id: 'sub_1' } }),
      'verified',
    );
  });

  it("keeps a payment's client secret from the agent", async () => {
    answer({ data: [{ id: 'pi_1', client_secret: 'pi_1_secret_x' }] });
    expect((await call('stripe.listPayments', {})).result).toEqual({
      data: [{ id: 'pi_1', client_secret: '[redacted]' }],
    });
  });
});

describe('GitHub', () => {
  const issue = { ...REPO, issue_number: 7 };
  const pull = { ...REPO, pull_number: 8 };
  const base = { ref: 'main' };

  it.each([
    [
      'createIssue',
      { path: REPO, body: { title: 'Crash' } },
      { id: 101, number: 7 },
      'issues/7',
      'opened',
      'issue',
    ],
    [
      'createComment',
      { path: issue, body: { body: 'Seen' } },
      { id: 102, body: 'Seen' },
      'issues/comments/102',
      'created',
      'comment',
    ],
    [
      'createPull',
      { path: REPO, body: { title: 'Fix', head: 'fix', base: 'main' } },
      { id: 103, number: 8, base },
      'pulls/8',
      'opened',
      'pull_request',
    ],
  ])('%s is read back, then confirmed by its event', async (tool, args, thing, path, action, member) => {
    answer(thing);
    const made = await call(`github.${tool}`, args);
    await becomes(made, 'verified');
    expect(vendor.seen.map(({ url }) => url)).toContain(`/repos/acme/app/${path}`);
    await gateway.webhook('github', signGitHub(SECRET, { action, [member]: thing }));
    await becomes(made, 'verified', 'vendor_signed');
  });

  it('verifies an edit only once the issue shows it', async () => {
    const shown = (name) => ({ updated_at: 'now', state: 'closed', labels: [{ name }] });
    answer(shown('bug'), shown('question'));
    const made = await call('github.updateIssue', {
      path: issue,
      body: { state: 'closed', labels: ['bug'] },
    });
    await eventually(() =>
      expect(vendor.seen.filter(({ url }) => url.endsWith('/7')).length).toBeGreaterThan(2),
    );
    await becomes(made, 'pending');
    answer(shown('bug'));
    await becomes(made, 'verified');
  });

  it('holds a merge for one commit, and verifies it', async () => {
    answer({ sha: 'm1', merged: true }, { state: 'closed', merged: true, merge_commit_sha: 'm1' });
    expect((await call('github.mergePull', { path: pull, body: {} })).error.code).toBe('invalid_arguments');
    await becomes(await callApproved('github.mergePull', { path: pull, body: { sha: 'h1' } }), 'verified');
  });

  it('looks up a merge whose answer was lost, and does not send it again', async () => {
    answer(null, { merged: true, head: { sha: 'h2' } });
    const lost = await callApproved('github.mergePull', { path: pull, body: { sha: 'h2' } });
    expect(lost.receipt.outcome).toBe('unknown');
    await becomes(lost, 'verified');
    expect(vendor.seen.filter(({ method }) => method === 'PUT')).toHaveLength(1);
  });
});

describe('Twilio', () => {
  const text = { To: '+15005550006', From: '+15005550001', Body: 'Your order is on its way' };

  it('sends from the pinned account, and hears that the message was not delivered', async () => {
    answer({ sid: MESSAGE, status: 'queued' });
    const made = await call('twilio.sendMessage', { body: text });
    const { url, body, headers } = vendor.seen.find(({ method }) => method === 'POST');
    expect(url).toBe(`/2010-04-01/Accounts/${ACCOUNT}/Messages.json`);
    expect(Object.fromEntries(new URLSearchParams(body))).toEqual({ ...text, StatusCallback: CALLBACK });
    expect(headers.authorization).toBe(`Basic ${btoa(`${ACCOUNT}:${SECRET}`)}`);
    await gateway.webhook(
      'twilio',
      signTwilioForm(SECRET, CALLBACK, { MessageSid: MESSAGE, MessageStatus: 'undelivered' }),
    );
    await becomes(made, 'contradicted', 'vendor_signed');
  });

  it('reads delivery back where there is no webhook, and holds a message abroad', async () => {
    answer({ sid: MESSAGE, status: 'queued' }, { sid: MESSAGE, status: 'delivered' });
    await becomes(
      await callApproved('sms.sendMessage', { body: { ...text, To: '+447700900123' } }),
      'verified',
    );
    expect(vendor.seen.at(-1).url).toBe(`/2010-04-01/Accounts/${ACCOUNT}/Messages/${MESSAGE}.json`);
  });

  it.each(['twilio', 'sms'])("%s does not let an agent choose the callback's address", async (name) => {
    const { error } = await call(`${name}.sendMessage`, {
      body: { ...text, StatusCallback: 'https://other.example' },
    });
    expect(error.code).toBe('invalid_arguments');
  });
});
