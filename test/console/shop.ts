import { stringify } from 'yaml';
import { Gateway, Issuer, signStripe, startRemote, Vendor } from '#libs/testkit';
import { FINANCE_RULE, LEGAL_RULE } from '../support/approvals.js';
import { CONSOLE_CLIENT_ID, consoleClient } from '../support/console-session.js';
import { EFFECT_SECRETS, receiptWhen, send } from '../support/effects.js';
import { adminResourceOf, applyTo } from '../support/sign-in.js';

export const MARKUP = '<img src=x onerror=alert(1)><script>alert(2)</script>';

const ACCOUNTS = {
  fin: { email: 'finance@example.com', groups: ['Finance Team', 'Audit'] },
  audit: { email: 'audit@example.com', groups: ['Audit'] },
  guest: { email: 'guest@example.com', groups: ['Visitors'] },
};

const responses = { 200: { description: 'ok' } };
const text = { type: 'string' };
const integer = { type: 'integer' };
const read = (operationId) => ({
  get: { operationId, parameters: [{ name: 'id', in: 'path', required: true, schema: text }], responses },
});
const write = (operationId, properties) => {
  const schema = {
    type: 'object',
    required: ['amount'],
    properties: { order_id: text, amount: integer, ...properties },
  };
  return {
    post: {
      operationId,
      requestBody: { required: true, content: { 'application/json': { schema } } },
      responses,
    },
  };
};
const spec = {
  openapi: '3.1.0',
  info: { title: 'Shop', version: '1' },
  paths: {
    '/orders/{id}': read('getOrder'),
    '/refunds': write('createRefund', { reason: text, reference: integer }),
    '/refunds/{id}': read('getRefund'),
    '/vouchers': write('createVoucher', {}),
  },
};

const effect = {
  readback: { tool: 'getRefund', args: "{'path': {'id': response.body.id}}" },
  verified_when: "readback.body.status == 'succeeded' && readback.body.amount == args.body.amount",
  contradicted_when: "readback.body.status == 'failed'",
  webhook: {
    match: [{ call: 'args.body.order_id', event: 'event.body.data.order_id' }],
    verified_when: "event.body.data.status == 'succeeded'",
    contradicted_when: "event.body.data.status == 'failed'",
  },
};

function filesOf(vendor, wiki, more = {}) {
  return {
    'shop.json': JSON.stringify(spec),
    'policies/shop.cedar': [
      '@id("support-may-call")\npermit (principal in Group::"support", action, resource);',
      FINANCE_RULE,
      LEGAL_RULE,
    ].join('\n\n'),
    'workspace.yaml': stringify({
      version: 1,
      workspace: 'acme',
      env: 'prod',
      connections: {
        shop: {
          target: 'open_api',
          base_url: vendor.url,
          spec: 'shop.json',
          auth: { scheme: 'bearer', secret: 'SHOP_TOKEN' },
          allow_private: true,
          webhook: { scheme: 'stripe', secret: 'HOOK_SECRET' },
          tools: { createRefund: { destructive: true, effect } },
        },
        ...(wiki && {
          wiki: {
            target: 'mcp_remote',
            url: wiki.url,
            allow_private: true,
            tools: { search: { read_only: true } },
          },
        }),
      },
      agents: {
        support: { groups: ['support'], tools: ['*'], owner: 'support-lead' },
        intern: { tools: ['shop.*'] },
      },
      people: {
        'finance-lead': { groups: ['finance'] },
        'support-lead': { groups: ['finance'], ...(more.sign_in && { subject: 'lead' }) },
        counsel: { groups: ['legal'] },
      },
      ...more,
    }),
  };
}

/** An issuer that asks a browser who it is. */
async function startIssuer() {
  const issuer = await Issuer.start({ accounts: ACCOUNTS, clients: [consoleClient()] });
  issuer.intercept = (request, response, pass) => {
    const { pathname, searchParams } = new URL(request.url, issuer.url);
    if (!pathname.startsWith('/interaction/')) return pass();
    if (searchParams.has('account')) {
      request.headers.cookie += `; account=${searchParams.get('account')}`;
      return pass();
    }
    const form = '<form><label>Account <input name="account"></label><button>Log in</button></form>';
    return response.writeHead(200, { 'content-type': 'text/html' }).end(form);
  };
  return issuer;
}

/** Goes through the issuer, from the console's sign-in page. */
export async function signInAs(page, account: string): Promise<void> {
  await page.getByRole('button', { name: 'Continue with single sign-on' }).click();
  await page.getByLabel('Account').fill(account);
  await page.getByRole('button', { name: 'Log in' }).click();
}

/** A gateway before a shop whose large refunds are held. It has either single sign-on or a federated wiki. */
export async function startShop({ signIn = false } = {}) {
  const [vendor, issuer, wiki] = await Promise.all([
    Vendor.start(),
    signIn ? startIssuer() : undefined,
    signIn ? undefined : startRemote({ tools: [{ name: 'search' }] }),
  ]);
  const refunds = new Map();
  const fates = new Map();
  vendor.respond = ({ method, url, body }, response) => {
    const id = url.split('/')[2];
    if (url.startsWith('/orders/')) return send(response, id === 'gone' ? 404 : 200, { id });
    if (method === 'GET') return send(response, 200, refunds.get(id));
    const asked = JSON.parse(body);
    const status = fates.get(asked.order_id) ?? 'succeeded';
    if (status === 'lost') return response.destroy();
    if (status === 'slow') return shop.waiting.push(() => send(response, 400, {}));
    const refund = { ...asked, id: `re_${asked.order_id}`, status };
    refunds.set(refund.id, refund);
    return send(response, 200, refund, { 'x-request-id': `req_${asked.order_id}` });
  };

  const gateway = await Gateway.start({ files: filesOf(vendor, wiki), env: EFFECT_SECRETS });
  if (issuer) {
    const admin = {
      audience: adminResourceOf(gateway),
      scopes: ['admin'],
      auditors: ['Audit'],
      approvers: { finance: ['Finance Team'] },
    };
    const sign_in = {
      issuer: issuer.url,
      audience: gateway.url,
      allow_private: true,
      client_id: CONSOLE_CLIENT_ID,
      admin,
    };
    await applyTo(gateway, filesOf(vendor, wiki, { sign_in }));
  }
  const { key } = await gateway.createKey('support');
  let orders = 1041;

  const shop = {
    gateway,
    issuer,
    key,
    /** Each ends a `slow` refund with a refusal. */
    waiting: [],
    /** `fate` is the status that the shop gives the refund, or `lost` or `slow` for its answer. */
    order(amount: number, { fate = undefined, reason = 'Damaged in transit' } = {}) {
      const order_id = `A-${++orders}`;
      fates.set(order_id, fate);
      return { body: { order_id, amount, reason } };
    },
    call: async (tool, args = {}) => (await gateway.call(key, encodeURIComponent(tool), args)).body,
    /** Gives the receipt, once it matches `expected`. */
    async refund(args, expected = {}) {
      return receiptWhen(gateway, (await shop.call('shop.createRefund', args)).receipt.id, expected);
    },
    sentFor: ({ body }) => vendor.seen.filter((each) => each.body.includes(body.order_id)),
    async announce({ body: { order_id } }, status, id = `evt_${order_id}`) {
      const event = JSON.stringify({
        id,
        created: Math.floor(Date.now() / 1000),
        data: { order_id, status },
      });
      expect(
        (await gateway.webhook('shop', signStripe(EFFECT_SECRETS.HOOK_SECRET, event))).status,
      ).toBeLessThan(300);
    },
    stop: () => Promise.all([gateway, vendor, issuer, wiki].map((each) => each?.stop())),
  };
  return shop;
}
