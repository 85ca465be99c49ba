export const VENDOR_TOKEN = 'bench-vendor-token-0123456789';
export const TOOLS = {
  plain: 'shop__createOrder',
  destructive: 'shop__replaceOrder',
  computed: 'shop__amendOrder',
};

/** In every good answer, and in no other. */
export const ORDER_ID = 'order-4711';
export const ORDER = JSON.stringify({
  id: ORDER_ID,
  status: 'placed',
  sku: 'kettle',
  quantity: 2,
  total: 5980,
  currency: 'eur',
});

export const CHAT_PATH = '/v1/chat/completions';
const COMPLETION = { id: 'chatcmpl-1', created: 1, model: 'gpt-bench' };
export const CHAT_ANSWER = JSON.stringify({
  ...COMPLETION,
  object: 'chat.completion',
  choices: [{ index: 0, message: { role: 'assistant', content: ORDER_ID }, finish_reason: 'stop' }],
  usage: { prompt_tokens: 20, completion_tokens: 5, total_tokens: 25 },
});
/** What that usage costs at the workspace's prices. */
export const CHAT_MICRO_USD = 100;
export const CHAT_CHUNK = `data: ${JSON.stringify({
  ...COMPLETION,
  object: 'chat.completion.chunk',
  choices: [{ index: 0, delta: { content: 'word '.repeat(150) }, finish_reason: null }],
})}\n\n`;

export const LONG_PROMPT = 'All work and no play makes a dull prompt. '.repeat(5000).slice(0, 200_000);
const eventOf = (rest: object): string =>
  `data: ${JSON.stringify({ ...COMPLETION, object: 'chat.completion.chunk', ...rest })}\n\n`;
/** What the vendor streams in answer to the long prompt. */
export const LONG_ANSWER = [
  ...Array.from({ length: 500 }, (_, at) =>
    eventOf({
      choices: [{ index: 0, delta: { content: at < 499 ? 'word ' : ORDER_ID }, finish_reason: null }],
    }),
  ),
  eventOf({ choices: [{ index: 0, delta: {}, finish_reason: 'stop' }] }),
  eventOf({ choices: [], usage: { prompt_tokens: 20, completion_tokens: 5, total_tokens: 25 } }),
  'data: [DONE]\n\n',
];

const MCP_VERSION = '2026-07-28';

export interface Request {
  method: 'POST';
  path: string;
  headers: Record<string, string>;
  body: string;
}

export function chatCall(
  key: string,
  n: number,
  { stream, headers, prompt = '' }: { stream?: true; headers?: object; prompt?: string } = {},
): Request {
  const messages = [{ role: 'user', content: `${prompt}Which order was number ${n}?` }];
  return {
    method: 'POST',
    path: CHAT_PATH,
    headers: { authorization: `Bearer ${key}`, 'content-type': 'application/json', ...headers },
    body: JSON.stringify({ model: COMPLETION.model, messages, max_completion_tokens: 1000, stream }),
  };
}

/** A `tools/call`. `n` varies the argument that policy reads. */
export function mcpCall(tool: string, key: string, n: number): Request {
  return mcpRequest('tools/call', key, n, {
    name: tool,
    arguments: { body: { sku: 'kettle', quantity: n } },
  });
}

export function mcpRequest(
  method: string,
  key: string,
  id: number,
  params: { name?: string; arguments?: object } = {},
): Request {
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': MCP_VERSION,
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  return {
    method: 'POST',
    path: '/mcp',
    headers: {
      authorization: `Bearer ${key}`,
      accept: 'application/json, text/event-stream',
      'content-type': 'application/json',
      'mcp-protocol-version': MCP_VERSION,
      'mcp-method': method,
      ...(params.name && { 'mcp-name': params.name }),
    },
    body: JSON.stringify({ jsonrpc: '2.0', id, method, params: { ...params, _meta } }),
  };
}

/** A POST that takes an order. */
export function operation(operationId: string): object {
  const schema = {
    type: 'object',
    required: ['sku', 'quantity'],
    properties: { sku: { type: 'string' }, quantity: { type: 'integer' } },
  };
  return {
    operationId,
    requestBody: { required: true, content: { 'application/json': { schema } } },
    responses: { 200: { description: 'The order.' } },
  };
}

/** A workspace with every check on: allow-list, CEL, schema, rate limit, Cedar over an argument, budget and vault. */
export function workspaceFiles(vendorUrl: string): Record<string, string> {
  const paths = {
    '/orders': {
      post: operation('createOrder'),
      put: operation('replaceOrder'),
      patch: operation('amendOrder'),
    },
  };
  return {
    'shop.json': JSON.stringify({ openapi: '3.1.0', info: { title: 'Shop', version: '1' }, paths }),
    'workspace.yaml': `version: 1
workspace: acme
env: prod
connections:
  shop:
    target: open_api
    base_url: ${vendorUrl}
    spec: shop.json
    auth: { scheme: bearer, secret: SHOP_TOKEN }
    allow_private: true
    tools: { replaceOrder: { destructive: true } }
providers:
  openai: { dialect: openai, base_url: "${vendorUrl}/v1", auth: { secret: SHOP_TOKEN }, allow_private: true }
models:
  - { match: "gpt-*", provider: openai, price: { input: 2.5, output: 10 } }
agents:
  buyer:
    groups: [buyers]
    tools: ["shop.*"]
    models: ["gpt-*"]
    visible_when: "glob('shop.*', tool.id)"
    requests_per_minute: 1000000
    budget_usd_month: 1000000
`,
    'policies/shop.cedar': `permit (principal in Group::"buyers", action in Action::"call_tool", resource in Connection::"shop");
permit (principal in Group::"buyers", action == Action::"call_model", resource);
forbid (principal, action in [Action::"shop.createOrder", Action::"shop.replaceOrder"], resource)
when { context.args.body.quantity > 1000000000 };
// The sum keeps a verdict from being remembered.
forbid (principal, action == Action::"shop.amendOrder", resource)
when { context.args.body.quantity + 1 > 1000000000 };
`,
  };
}
