// The workspace that the end-to-end tests share.

export const SHOP_TOKEN = 'CANARY-shop-7f3a/91+c0=de&"x';

const id = { name: 'id', in: 'path', required: true, schema: { type: 'string' } };
const responses = { 200: { description: 'ok' } };
const refund = {
  type: 'object',
  required: ['amount'],
  properties: {
    amount: { type: 'integer' },
    note: { type: 'string' },
    reference: { type: 'integer' },
    rate: { type: 'number' },
  },
};

const spec = {
  openapi: '3.1.0',
  info: { title: 'Shop', version: '1' },
  paths: {
    '/orders/{id}': {
      get: { operationId: 'getOrder', parameters: [id], responses },
      delete: { operationId: 'deleteOrder', parameters: [id], responses },
    },
    '/refunds': {
      post: {
        operationId: 'createRefund',
        requestBody: { required: true, content: { 'application/json': { schema: refund } } },
        responses,
      },
    },
  },
};

export function shopFiles(
  vendorUrl: string,
  { workspace = 'acme', env = 'prod', connection = '', agents = '' } = {},
) {
  return {
    'shop.json': JSON.stringify(spec),
    'workspace.yaml': `version: 1
workspace: ${workspace}
env: ${env}
connections:
  shop:
    target: open_api
    base_url: ${vendorUrl}
    spec: shop.json
    auth: { scheme: bearer, secret: SHOP_TOKEN }
    allow_private: true
    ${connection}
agents:
  support: { groups: [support], tools: ["shop.*"] }
  reader: { groups: [support], tools: [shop.getOrder] }
  ${agents}
`,
    'policies/shop.cedar': `@id("support-uses-shop")
permit (principal in Group::"support", action in Action::"call_tool", resource in Connection::"shop");

@id("no-large-refunds")
forbid (principal, action == Action::"shop.createRefund", resource) when { context.args.body.amount > 5000 };
`,
  };
}
