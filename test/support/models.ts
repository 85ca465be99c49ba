import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
import { eventually, type GatewayClient, type MockProvider } from '#libs/testkit';

// The workspace that the end-to-end tests of model calls share.

export const PROVIDER_KEYS = {
  OPENAI_KEY: 'CANARY-openai-5d1c/77+e0=aa',
  ANTHROPIC_KEY: 'CANARY-anthropic-90b2/31+f4=bb',
};

/** What the mock's usual answer costs, at 12 tokens in and 7 out. */
export const GPT_COST = 100;
export const CLAUDE_COST = 141;

export function modelFiles(
  provider: MockProvider,
  { agents = '', models = '', providers = '', top = '' } = {},
) {
  return {
    'workspace.yaml': `version: 1
workspace: acme
${top}
providers:
  openai: { dialect: openai, base_url: "${provider.baseUrl('openai')}", auth: { secret: OPENAI_KEY }, allow_private: true }
  anthropic: { dialect: anthropic, base_url: "${provider.baseUrl('anthropic')}", auth: { secret: ANTHROPIC_KEY }, allow_private: true }
  ${providers}
models:
  - { match: "gpt-*", provider: openai, price: { input: 2.50, output: 10, cache_read: 1.25, cache_write: 3.125 } }
  - match: "claude-*"
    provider: anthropic
    price: { input: 3, output: 15, cache_read: 0.30, cache_write: 3.75, cache_write_long: 6 }
    ceilings: { media: { input_tokens: 5000 } }
  ${models}
agents:
  ${agents}
`,
    'policies/models.cedar': `permit (principal, action == Action::"call_model", resource);
@id("no-opus")
forbid (principal, action == Action::"call_model", resource == Model::"claude-opus");
`,
  };
}

/** A new key of `agent`, in both official clients. */
export async function callerOf(gateway: GatewayClient, agent: string) {
  const { id, key } = await gateway.createKey(agent);
  const options = { apiKey: key, maxRetries: 0 };
  const standing = async () => (await gateway.admin('GET', `/keys/${id}/budget`)).body;
  return {
    id,
    key,
    openai: new OpenAI({ ...options, baseURL: `${gateway.url}/v1` }),
    anthropic: new Anthropic({ ...options, authToken: null, baseURL: gateway.url }),
    post: (path: string, body: unknown, headers?) => gateway.edge(key, 'POST', path, body, headers),
    standing,
    /** What the key has spent, once it has nothing reserved. */
    spent: () =>
      eventually(async () => {
        const { spentMicroUsd, reservedMicroUsd } = await standing();
        expect(reservedMicroUsd).toBe(0);
        return spentMicroUsd;
      }),
  };
}

/** An agent's rows of the usage report, once they count `calls` calls. */
export function usageOf(gateway: GatewayClient, agent: string, calls: number) {
  return eventually(async () => {
    const rows = (await gateway.admin('GET', '/usage')).body.usage.filter((row) => row.agent === agent);
    expect(rows.reduce((sum, row) => sum + row.calls, 0)).toBe(calls);
    return rows;
  });
}

export const ask = (model: string, more = {}) => ({
  model,
  messages: [{ role: 'user' as const, content: 'Hello' }],
  max_tokens: 100,
  ...more,
});

export async function drained<T>(stream: AsyncIterable<T>): Promise<T[]> {
  const events = [];
  for await (const event of stream) events.push(event);
  return events;
}
