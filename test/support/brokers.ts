import { MockComposio } from '#libs/testkit';
import { shopFiles } from './shop.js';

export const HOOK_SECRET = 'whsec_brokered';

const spec = JSON.parse(shopFiles('')['shop.json']);
const headerNamed = (name) => ({ name, in: 'header', schema: { type: 'string' } });
spec.servers = [{ url: 'https://shop.example/v1' }];
spec.paths['/orders/{id}'].get.parameters.push(...['Connection-Id', 'Base-Url-Override'].map(headerNamed));
spec.paths['/reports'] = { get: { operationId: 'getReport', servers: [{ url: 'https://shop.example/v2' }] } };
spec.paths['/checked'] = { post: { ...spec.paths['/refunds'].post, operationId: 'checked' } };

/** A prod workspace with a connection of each kind that is not a remote MCP server. */
export function brokeredFiles({ nango, composio, vendor }) {
  const through = (account) => `
    target: catalog_remote
    broker_url: ${nango.url}
    broker_ref: { broker: nango, workspace: acme, integration: shop, account: ${account} }
    auth: { secret: BROKER_KEY }
    allow_private: true
    spec: shop.json
    base_path: /v1
    request_id: { header: Shop-Request-Id, probe: /me }`;
  const direct = `target: open_api, base_url: "${vendor.url}", spec: shop.json, allow_private: true`;
  return {
    'shop.json': JSON.stringify(spec),
    'policies/all.cedar': 'permit (principal, action, resource);',
    'workspace.yaml': `version: 1
workspace: acme
env: prod
connections:
  shop:${through('acme-shop')}
    headers: { Shop-Version: "2" }
    webhook: { scheme: stripe, secret: HOOK_SECRET }
    decisions: [{ tool: createRefund, by: finance, why: Only Nango reaches it. }, { tool: checked, by: finance, why: The same. }]
    tools:
      createRefund: { destructive: true }
      checked:
        effect:
          readback: { tool: getOrder, args: "{'path': {'id': 'made'}}" }
          attested_when: readback.body.method == 'GET'
          webhook:
            match: [{ call: args.body.note, event: event.body.note }]
            contradicted_when: event.body.failed
  keyed:${through('acme-shop')}
    idempotency: { header: Idempotency-Key, window: 1h }
    tools: { createRefund: { destructive: false } }
  pooled:${through('everyone')}
  leaving:${through('acme-leaving')}
  notes:
    target: catalog_remote
    broker_url: ${composio.url}
    broker_ref: { broker: composio, workspace: acme, toolkit: notes, version: "${MockComposio.VERSION}", account: ca_acme }
    auth: { secret: BROKER_KEY }
    allow_private: true
    operations: [NOTES_GET_*, NOTES_LIST_*]
    tools: { NOTES_GET_NOTE: { read_only: true, name: get }, NOTES_LIST_NOTES: { read_only: true } }
  own: { ${direct}, custody: federated }
  plain: { ${direct} }
agents:
  support: { tools: ["*"] }
`,
  };
}
