import type { Call, Kind } from './plan.js';

export const TEXT_MICRO_USD = 1000;
export const USAGE = { input: 12, output: 7 };
/** In micro-USD for a token. */
export const PRICE = { input: 2, output: 10 };

export const AGENTS = ['clerk', 'texter', 'writer'] as const;
export type AgentName = (typeof AGENTS)[number];

/** The budgets of two agents, in micro-USD, and the most that refunds may add up to. */
export type Bounds = Record<'texter' | 'writer' | 'refunds', number>;

/** With room for `part` of what the calls ask. */
export function boundsFor(calls: Call[], part: number): Bounds {
  const asked = (kind: Kind, cost: (call: Call) => number): number =>
    Math.ceil(part * calls.reduce((sum, call) => sum + (call.kind === kind ? cost(call) : 0), 0));
  return {
    texter: asked('text', () => TEXT_MICRO_USD),
    writer: asked('chat', () => USAGE.input * PRICE.input + USAGE.output * PRICE.output),
    refunds: asked('refund', ({ amount }) => amount),
  };
}

export function agentOf({ kind }: Call): AgentName {
  return kind === 'text' ? 'texter' : kind === 'chat' ? 'writer' : 'clerk';
}

export function toolCallOf({ kind, mark, amount }: Call): { name: string; arguments: object } {
  return {
    name: `${kind === 'pay' ? 'bank' : 'shop'}.${kind}`,
    arguments: kind === 'read' ? { path: { mark } } : { body: { mark, amount } },
  };
}

const text = { type: 'string' };
const schema = {
  type: 'object',
  properties: { mark: text, amount: { type: 'integer' } },
  required: ['mark', 'amount'],
};
const requestBody = { required: true, content: { 'application/json': { schema } } };

function specOf(writes: Kind[]): string {
  const parameters = [{ name: 'mark', in: 'path', required: true, schema: text }];
  const paths = {
    '/read/{mark}': { get: { operationId: 'read', parameters } },
    ...Object.fromEntries(writes.map((kind) => [`/${kind}`, { post: { operationId: kind, requestBody } }])),
  };
  return JSON.stringify({ openapi: '3.1.0', paths });
}

export function workspaceFiles(
  urls: { vendor: string; provider: string },
  bounds: Bounds,
): Record<string, string> {
  const connection = (name: string, auth: string): string => `
    target: open_api
    base_url: ${urls.vendor}
    spec: ${name}.json
    auth: { ${auth} }
    allow_private: true`;
  return {
    'shop.json': specOf(['note', 'refund', 'ship', 'text', 'purge']),
    'bank.json': specOf(['pay']),
    'policies/all.cedar': `permit (principal, action, resource);
forbid (principal, action == Action::"shop.purge", resource);`,
    'workspace.yaml': `version: 1
workspace: acme
connections:
  shop:${connection('shop', 'scheme: bearer, secret: SHOP_TOKEN')}
    tools:
      note: { destructive: false }
      refund: { destructive: true }
      ship: { destructive: true, dedupe: { by: args.body.mark } }
      text: { destructive: false, price_usd: ${TEXT_MICRO_USD / 1e6} }
  bank:${connection('bank', 'scheme: query, name: token, secret: BANK_TOKEN')}
    idempotency: { header: Idempotency-Key, window: 24h }
    tools:
      pay:
        destructive: true
        effect:
          readback: { tool: read, args: "{'path': {'mark': args.body.mark}}" }
          verified_when: readback.body.done == true
providers:
  openai: { dialect: openai, base_url: "${urls.provider}", auth: { secret: OPENAI_KEY }, allow_private: true }
models:
  - { match: "gpt-*", provider: openai, price: ${JSON.stringify(PRICE)} }
agents:
  clerk: { tools: ["*"], models: ["gpt-*"] }
  texter: { tools: [shop.text], budget_usd_month: ${(bounds.texter / 1e6).toFixed(6)} }
  writer: { models: ["gpt-*"], budget_usd_month: ${(bounds.writer / 1e6).toFixed(6)} }
limits:
  - { tool: shop.refund, sum: args.body.amount, max: ${bounds.refunds}, window: month }
`,
  };
}
