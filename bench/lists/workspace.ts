import { stringify } from 'yaml';

export const AGENTS = Array.from({ length: 50 }, (_, n) => `agent${n}`);
export const MODELS = ['gpt-large', 'gpt-small'];
const CONNECTIONS = ['shop', 'crm', 'mail'];
const OPERATIONS = Array.from({ length: 100 }, (_, n) => `call${n}`);

/** Each agent keeps to one connection, so that a busy agent and a busy tool may never meet. */
export function toolsOf(agent: string): string[] {
  const connection = CONNECTIONS[AGENTS.indexOf(agent) % CONNECTIONS.length] ?? '';
  return OPERATIONS.map((name) => `${connection}.${name}`);
}

/** No call is made, so no vendor listens. */
export function workspaceFiles(): Record<string, string> {
  const url = 'http://127.0.0.1:9000';
  const paths = OPERATIONS.map((operationId): [string, object] => [
    `/${operationId}`,
    { post: { operationId, responses: { 200: { description: 'Done.' } } } },
  ]);
  const connection = { target: 'open_api', base_url: url, spec: 'spec.json', allow_private: true };
  const binding = {
    name: 'review',
    capability: 'review',
    start: 'request',
    worker: { url, allow_private: true },
  };
  return {
    'spec.json': JSON.stringify({
      openapi: '3.1.0',
      info: { title: 'Vendor', version: '1' },
      paths: Object.fromEntries(paths),
    }),
    'workspace.yaml': JSON.stringify({
      version: 1,
      workspace: 'acme',
      env: 'prod',
      connections: Object.fromEntries(CONNECTIONS.map((name) => [name, connection])),
      agents: Object.fromEntries(
        AGENTS.map((name) => [name, { groups: ['all'], tools: ['*'], budget_usd_month: 1000 }]),
      ),
      people: { lead: { groups: ['finance'] } },
    }),
    'policies/all.cedar': 'permit (principal in Group::"all", action, resource);',
    'cases/dispute.yaml': stringify({
      name: 'dispute',
      authorization: { admin: ['all'] },
      bindings: [binding],
    }),
  };
}
