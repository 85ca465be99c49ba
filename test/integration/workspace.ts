import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ROOT } from '../deploy/tools.js';
import type { Target } from './target.js';

export const WORKSPACE = 'integration-suite';

/** Amounts are a few cents, so that one vendor's orders last for thousands of runs. */
export async function workspaceFiles({ vendor }: Target) {
  return {
    'shop.openapi.yaml': await readFile(join(ROOT, 'fixtures/shop/shop.openapi.yaml')),
    'secrets/SHOP_TOKEN': vendor.SHOP_TOKEN,
    'secrets/PROVIDER_KEY': vendor.PROVIDER_KEY,
    'workspace.yaml': `version: 1
workspace: ${WORKSPACE}
env: test
connections:
  shop:
    target: open_api
    base_url: ${JSON.stringify(vendor.shopUrl)}
    spec: shop.openapi.yaml
    auth: { scheme: bearer, secret: SHOP_TOKEN }
    allow_private: true
    tools:
      createRefund:
        destructive: true
        require: [body.amount]
        effect:
          readback: { tool: getRefund, args: "{'path': {'id': response.body.id}}" }
          verified_when: readback.body.status == 'succeeded' && readback.body.amount == args.body.amount
providers:
  stand-in:
    dialect: openai
    base_url: ${JSON.stringify(vendor.providerUrl)}
    auth: { secret: PROVIDER_KEY }
    allow_private: true
models:
  - { match: writer, provider: stand-in, price: { input: 3, output: 15 } }
agents:
  support: { tools: ["shop.*"], models: [writer] }
  reader: { tools: [shop.getOrder], models: [writer], budget_usd_month: 0.000001 }
people:
  finance-lead: { groups: [finance] }
`,
    'policies/shop.cedar': `permit (principal, action, resource);

forbid (principal, action == Action::"shop.createRefund", resource)
when { context.args.body.amount > 10 };

@approvers("finance")
forbid (principal, action == Action::"shop.createRefund", resource)
when { context.args.body.amount > 2 }
unless { context.approved };
`,
  };
}
