import { parse, stringify } from 'yaml';
import { caseRoutes } from './cases.js';
import { modelFiles } from './models.js';
import { signInFiles } from './sign-in.js';

// The workspace in which the workers of cases call tools and models.

export const OWN_ORDER = `@id("own-order")
forbid (principal, action == Action::"shop.createRefund", resource)
when { context has case && context.args.body.reference != context.case.scope.order };`;

/** Its openers are `lead`, which `finance-lead` owns, and one agent for each thing that can bind an opener. */
export function caseCallFiles({ provider, worker, policy = OWN_ORDER, ...around }, edit = undefined) {
  const url = { url: worker.url, allow_private: true };
  const account = { ...url, serviceAccount: 'clerk' };
  const definition = {
    name: 'order',
    authorization: { admin: ['support'] },
    bindings: [
      {
        name: 'refund',
        worker: url,
        tools: ['shop.createRefund', 'shop.getOrder'],
        models: ['gpt-*', 'claude-*'],
      },
      { name: 'capped', worker: url, tools: ['shop.*'], models: ['gpt-*'], budget_usd: 0.025 },
      { name: 'shared', worker: account, tools: ['shop.*'] },
      { name: 'personal', worker: url, tools: ['own.*'] },
      { name: 'idle', worker: url },
    ].map((binding) => ({ capability: 'refunds', start: 'request', ...binding })),
  };
  const files = signInFiles({ ...around, policy }, (file) => {
    const { providers, models } = parse(modelFiles(provider)['workspace.yaml']);
    const opener = { groups: ['support'], tools: ['shop.*'], models: ['*'] };
    Object.assign(file, { providers, models });
    file.connections.own = { ...file.connections.shop, auth: { scheme: 'bearer', secret: 'OWN_{agent}' } };
    file.connections.shop.tools = { deleteOrder: { price_usd: 0.01 } };
    file.people = { 'finance-lead': { groups: ['finance'] }, 'finance-deputy': { groups: ['finance'] } };
    file.limits = [
      { tool: 'shop.createRefund', sum: 'args.body.amount', max: 100000, window: 'month', per: 'agent' },
    ];
    Object.assign(file.agents, {
      lead: { ...opener, owner: 'finance-lead' },
      counted: { ...opener },
      ann: { ...opener, tools: ['own.*'] },
      frugal: { ...opener, budget_usd_month: 0.015 },
      keyed: { ...opener, key_budget_usd_month: 0.015 },
      slow: { ...opener, requests_per_minute: 2 },
      seeker: { ...opener, discovery: 'progressive' },
    });
    edit?.(file, definition);
  });
  return { ...files, 'cases/order.yaml': stringify(definition) };
}

/** Opens a case for one order. `start` dispatches a binding, and gives its worker. */
export async function openOrderCase(gateway, worker, credential: string, order = 17) {
  const opened = await gateway.edge(credential, 'POST', '/v1/cases', {
    definition: 'order',
    scope: { order },
    context: { order },
  });
  expect(opened).toMatchObject({ status: 201 });
  const { id } = opened.body;
  const asOpener = caseRoutes(gateway, credential, id);
  async function start(binding: string) {
    const { body: run } = await asOpener('POST', `/bindings/${binding}/start`);
    let index = 0;
    while ((await worker.command(id, binding, index)).id !== run.id) index++;
    const { credential: token, worker: identity } = await worker.command(id, binding, index);
    const send = (method, path, body?, headers?) =>
      gateway.edge(undefined, method, path, body, { 'x-worker-credential': token, ...headers });
    const call = async (tool, args, headers?) =>
      (await send('POST', `/v1/tools/${tool}`, { arguments: args }, headers)).body;
    return {
      caseId: id,
      token,
      name: identity.replace('agent:', ''),
      send,
      call,
      refund: (amount = 1, headers?, reference = order) =>
        call('shop.createRefund', { body: { amount, reference } }, headers),
      priced: () => call('shop.deleteOrder', { path: { id: 'o1' } }),
      complete: async () =>
        expect(await send('POST', `/v1/cases/${id}/complete`, { outcome: 'failure' })).toMatchObject({
          status: 200,
        }),
    };
  }
  return { id, asOpener, start };
}
