import { parse, stringify } from 'yaml';
import { eventually, Gateway, MockProvider, startRemote, Vendor } from '#libs/testkit';
import { FINANCE_RULE } from './approvals.js';
import { caseRoutes, startWorker } from './cases.js';
import { ask, modelFiles, PROVIDER_KEYS } from './models.js';
import { SHOP_TOKEN, shopFiles } from './shop.js';
import { objectOf } from './wiki.js';

export const MARKUP = '<img src=x onerror="document.title=1">';
export const CAP_RULE = `@id("refund-cap")
forbid (principal, action == Action::"shop.createRefund", resource)
when { context.args.body.amount > 100000 };`;

const wikiTools = () => [
  {
    name: 'search',
    description: 'Finds pages by their words.',
    inputSchema: objectOf({ query: { type: 'string' } }),
  },
  { name: 'history', description: 'Lists the edits of a page.' },
];

/** A shop, a wiki, two model providers and a case's worker. `mail` lacks its secret. */
export function overviewFiles({ vendor, remote, provider, worker }) {
  const files = shopFiles(vendor.url);
  const { connections, ...rest } = parse(files['workspace.yaml']);
  const { providers, models } = parse(modelFiles(provider)['workspace.yaml']);
  const shop = { ...connections.shop, tools: undefined };
  const binding = { capability: 'review', worker: { url: worker.url, allow_private: true } };
  return {
    ...files,
    'workspace.yaml': stringify({
      ...rest,
      budget_usd_month: 500,
      connections: {
        shop: connections.shop,
        wiki: { target: 'mcp_remote', url: remote.url, allow_private: true },
        mail: { ...shop, auth: { scheme: 'bearer', secret: 'MAIL_TOKEN' } },
      },
      providers,
      models,
      agents: {
        support: { groups: ['support'], tools: ['shop.*', 'wiki.*'], models: ['*'], budget_usd_month: 50 },
        research: { groups: ['support'], tools: ['wiki.*'], models: ['*'] },
      },
      limits: [
        { tool: 'shop.createRefund', sum: 'args.body.amount', max: 50000, window: 'day', per: 'workspace' },
      ],
      people: { 'finance-lead': { groups: ['finance'] } },
    }),
    'policies/shop.cedar': [
      '@id("support-may-call")\npermit (principal in Group::"support", action, resource);',
      '@id("workers-may-ask")\npermit (principal, action == Action::"call_model", resource);',
      FINANCE_RULE,
      CAP_RULE,
    ].join('\n\n'),
    'cases/dispute.yaml': stringify({
      name: 'dispute',
      authorization: { admin: ['support'] },
      bindings: [
        {
          name: 'assess',
          ...binding,
          permissionIntent: ['read-context', 'signal-case'],
          tools: ['shop.getOrder'],
          models: ['gpt-*'],
        },
        { name: 'settle', ...structuredClone(binding), start: 'request' },
      ],
    }),
  };
}

export async function startOverview(env = {}) {
  const [vendor, remote, provider, worker] = await Promise.all([
    Vendor.start(),
    startRemote({ tools: wikiTools() }),
    MockProvider.start(),
    startWorker(),
  ]);
  const files = overviewFiles({ vendor, remote, provider, worker });
  const gateway = await Gateway.start({ files, env: { SHOP_TOKEN, ...PROVIDER_KEYS, ...env } });
  const { key } = await gateway.createKey('support');
  const chat = async (bearer, model) =>
    expect((await gateway.edge(bearer, 'POST', '/v1/chat/completions', ask(model))).status).toBe(200);
  return {
    gateway,
    vendor,
    remote,
    files,
    key,
    chat,
    /** The wiki rewrites one tool, drops one and adds one. */
    drift() {
      const [search] = wikiTools();
      remote.options.tools = [{ ...search, description: `Finds pages. ${MARKUP}` }, { name: 'export' }];
    },
    /** A case whose worker has asked a model once and sent a signal, and still holds its token. */
    async openCase(scope = '{"order_id":"A-17"}') {
      const opened = await gateway.edge(
        key,
        'POST',
        '/v1/cases',
        `{"definition":"dispute","scope":${scope}}`,
      );
      expect([opened.status, opened.text]).toEqual([201, expect.anything()]);
      const { id } = opened.body;
      const { credential } = await worker.command(id, 'assess');
      await chat(credential, 'gpt-5');
      const signal = { name: 'assessed', data: { note: MARKUP } };
      expect((await caseRoutes(gateway, credential, id)('POST', '/signals', signal)).status).toBeLessThan(
        300,
      );
      await eventually(async () =>
        expect((await gateway.admin('GET', `/usage?case=${id}`)).body.usage).toHaveLength(1),
      );
      return { id, credential };
    },
    stop: () => Promise.all([gateway, vendor, remote, provider, worker.server].map((each) => each.stop())),
  };
}
