// One shop with the same three tools on every tier.

export const TOKEN = 'CANARY-tiers-93be01c7d2';
export const HOOK_SECRET = 'whsec_CANARY-tiers-hook-55aa';

const object = (properties, required = Object.keys(properties)) => ({ type: 'object', required, properties });
const refund = object(
  { amount: { type: 'integer' }, reference: { type: 'integer' }, rate: { type: 'number' } },
  ['amount'],
);
const INPUTS = {
  getRefund: object({ path: object({ id: { type: 'string' } }) }),
  createRefund: object({ body: refund }),
  checkedRefund: object({ body: refund }),
};

export const REMOTE_TOOLS = Object.entries(INPUTS).map(([name, inputSchema]) => ({
  name,
  description: name,
  inputSchema,
}));

const responses = { 200: { description: 'ok' } };
const requestBody = { required: true, content: { 'application/json': { schema: refund } } };
const id = { name: 'id', in: 'path', required: true, schema: { type: 'string' } };
const spec = {
  openapi: '3.1.0',
  info: { title: 'Shop', version: '1' },
  paths: {
    '/refunds/{id}': { get: { operationId: 'getRefund', parameters: [id], responses } },
    '/refunds': { post: { operationId: 'createRefund', requestBody, responses } },
    '/checked-refunds': { post: { operationId: 'checkedRefund', requestBody, responses } },
  },
};

const PAID = `"readback.body.state == 'paid'"`;

/** `conditions` replaces, by connection, what its read-back is to show. */
export function tierFiles({ vendor, worker, remote, nango }, conditions = {}) {
  const vaulted = 'auth: { scheme: bearer, secret: TOKEN }';
  const ways = {
    native: ['target: open_api', `base_url: ${vendor.url}`, 'spec: shop.json', vaulted],
    worker: [
      'target: worker',
      `base_url: ${vendor.url}`,
      'methods: [GET, POST]',
      `worker: { url: '${worker.url}', signing_key: WORKER_KEY, allow_private: true }`,
      'reviewer: finance-lead',
      'trust: allow_connector_attested',
      vaulted,
    ],
    remote: ['target: mcp_remote', `url: ${remote.url}`, vaulted],
    nango: [
      'target: catalog_remote',
      `broker_url: ${nango.url}`,
      'broker_ref: { broker: nango, workspace: acme, integration: shop, account: acme-shop }',
      'request_id: { header: x-request-id, probe: /refunds/probe }',
      'spec: shop.json',
      'auth: { secret: NANGO_KEY }',
    ],
  };
  const connections = Object.entries(ways).map(([name, lines]) => {
    const declared = (tool) =>
      name === 'worker' ? `description: ${tool}, input: ${JSON.stringify(INPUTS[tool])},` : '';
    const isFederated = name === 'remote' || name === 'nango';
    return `  ${name}:
    ${lines.join('\n    ')}
    allow_private: true
    webhook: { scheme: stripe, secret: HOOK_SECRET }
    tools:
      getRefund: { ${declared('getRefund')} read_only: true }
      createRefund: { ${declared('createRefund')} destructive: true }
      checkedRefund: { ${declared('checkedRefund')} effect: {
        readback: { tool: getRefund, args: "{'path': {'id': 're_1'}}" },
        ${conditions[name] ?? `${isFederated ? 'attested_when' : 'verified_when'}: ${PAID}`},
        webhook: {
          match: [{ call: args.body.reference, event: event.body.reference }],
          contradicted_when: "event.body.state == 'failed'" } } }`;
  });
  const rules = Object.keys(ways).map(
    (
      name,
    ) => `forbid (principal, action == Action::"${name}.createRefund", resource) when { context.args.body.amount > 9000 };
@approvers("finance")
forbid (principal, action == Action::"${name}.createRefund", resource)
when { context.args.body.amount > 500 } unless { context.approved };`,
  );
  return {
    'shop.json': JSON.stringify(spec),
    'workspace.yaml': `version: 1
workspace: acme
env: test
connections:
${connections.join('\n')}
agents:
  support: { tools: ["*"] }
  reader: { tools: ["*.getRefund"] }
people:
  finance-lead: { groups: [finance] }
`,
    'policies/shop.cedar': ['permit (principal, action in Action::"call_tool", resource);', ...rules].join(
      '\n',
    ),
  };
}
