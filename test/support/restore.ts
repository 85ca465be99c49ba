import { stringify } from 'yaml';
import { eventually, GatewayClient } from '#libs/testkit';
import { fateOf } from './limits.js';

const TOOLS = ['refund', 'wire', 'credit', 'lookup'];
const schema = { type: 'object', properties: { amount: { type: 'integer' }, order: {}, answer: {} } };
const post = (operationId) => ({
  operationId,
  requestBody: { required: true, content: { 'application/json': { schema } } },
  responses: { 200: { description: 'ok' } },
});

export const TILL_TOKEN = 'CANARY-till-41aa';
export const LIMIT = 1000;
export const PRICE = 5000;

/** `refund` has a price and a limit, the destructive `wire` a limit, `credit` has `dedupe`, and `lookup` an approver. */
export function restoreFiles(workspace, vendorUrl, provider = undefined) {
  const till = { target: 'open_api', base_url: vendorUrl, spec: 'till.json', allow_private: true };
  const tools = {
    refund: { price_usd: PRICE / 1e6 },
    wire: { destructive: true },
    credit: { dedupe: { by: 'args.body.order', window: '30d' } },
  };
  const paths = Object.fromEntries(TOOLS.map((name) => [`/${name}`, { post: post(name) }]));
  const auth = { secret: 'TILL_TOKEN' };
  return {
    'till.json': JSON.stringify({ openapi: '3.1.0', info: { title: 'Till', version: '1' }, paths }),
    'workspace.yaml': stringify({
      version: 1,
      workspace,
      connections: { till: { ...till, auth: { scheme: 'bearer', ...auth }, tools } },
      ...(provider && {
        providers: {
          openai: { dialect: 'openai', base_url: provider.baseUrl('openai'), auth, allow_private: true },
        },
        models: [{ match: 'gpt-*', provider: 'openai', price: { input: 2.5, output: 10 } }],
      }),
      agents: { ann: { tools: ['*'], ...(provider && { models: ['*'] }) } },
      limits: ['refund', 'wire'].map((tool) => ({
        tool: `till.${tool}`,
        sum: 'args.body.amount',
        max: LIMIT,
        window: 'month',
      })),
      people: { lead: { groups: ['finance'] } },
    }),
    'policies/all.cedar': `permit (principal, action, resource);
@approvers("finance")
forbid (principal, action == Action::"till.lookup", resource) unless { context.approved };`,
  };
}

/** One workspace of `restoreFiles`, as its agent and its operator meet it. */
export class Till {
  key = '';

  constructor(
    readonly gateway,
    readonly workspace: string,
  ) {}

  async open(files) {
    expect((await this.admin('PUT', '', { files })).status).toBe(200);
    expect((await this.admin('PUT', '/secrets/TILL_TOKEN', { value: TILL_TOKEN })).status).toBe(204);
    this.key = (await this.newKey()).key;
    return this;
  }

  admin(method, path, body = undefined, token = this.gateway.adminToken) {
    const url = `${this.gateway.adminUrl}/admin/v1/workspaces/${this.workspace}`;
    return Object.assign(new GatewayClient(), { url }).edge(token, method, path, body);
  }

  async newKey() {
    return (await this.admin('POST', '/keys', { agent: 'ann' })).body;
  }

  call(tool, body, idempotencyKey = undefined, key = this.key) {
    return this.gateway.call(
      key,
      `till.${tool}`,
      { body },
      idempotencyKey && { 'idempotency-key': idempotencyKey },
    );
  }

  async fate(...call) {
    return fateOf(await this.call(...call));
  }

  /** What is left of a tool's limit, once calls are let in. */
  left(tool) {
    return eventually(async () => {
      const { error } = (await this.call(tool, { amount: LIMIT + 1 })).body;
      expect(error.code).toBe('limit_exceeded');
      return error.remaining;
    });
  }

  async spent() {
    return (await this.admin('GET', '/agents/ann/budget')).body.spentMicroUsd;
  }

  /** Waits until SQL has this much spend. */
  untilFolded(microUsd) {
    return eventually(async () => {
      const { usage } = (await this.admin('GET', '/usage')).body;
      expect(usage.reduce((sum, row) => sum + row.microUsd, 0)).toBe(microUsd);
    });
  }
}
