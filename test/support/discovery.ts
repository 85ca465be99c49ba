// Snapshots made by hand, for the tests of search and routing.

export const toolOf = (id: string, description = '', more = {}) => ({
  id,
  listedName: id.replace('.', '__'),
  connection: id.split('.')[0],
  description,
  tags: [],
  inputSchema: { type: 'object' },
  readOnly: /\.(get|list)/.test(id),
  destructive: false,
  ...more,
});

const TIERS = { desk: 'federated', ledger: 'trusted_worker' };

/** The connection `desk` is federated, `ledger` is a trusted worker, and any other is native. */
export const snapshotOf = (tools, more = {}) => ({
  format: 1,
  version: 1,
  workspace: 'acme',
  env: 'test',
  connections: [...new Set(tools.map(({ connection }) => connection))].map((name) => ({
    name,
    tier: TIERS[name] ?? 'native',
  })),
  tools,
  agents: [],
  policies: [],
  ...more,
});

export const agentOf = (tools = ['*'], more = {}) => ({ name: 'support', groups: [], tools, ...more });
