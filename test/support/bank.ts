// A workspace with every kind of overlay, for the tests of overlays and of answers.

export const BANK_TOKEN = 'CANARY-q7-bank-token';

const text = { type: 'string' };
const json = (schema) => ({ content: { 'application/json': { schema } } });
const inPath = (name) => ({ name, in: 'path', required: true, schema: text });
const transfer = {
  type: 'object',
  properties: { amount: { type: 'integer' }, currency: text, ledger: { type: 'integer' } },
};
const requestBody = { required: true, ...json(transfer) };
const closable = {
  type: 'object',
  properties: { opened_on: text, closed_on: { ...text, nullable: true } },
};

const spec = {
  openapi: '3.0.3',
  paths: {
    '/{account}/transfers': {
      post: { operationId: 'PostTransfers', parameters: [inPath('account')], requestBody },
    },
    '/{account}/transfers/{id}': { get: { parameters: [inPath('account'), inPath('id')] } },
    '/case': {
      get: { operationId: 'getCase', responses: { 200: json(closable) } },
      post: { operationId: 'openCase', responses: { 200: json(closable) } },
    },
    '/payments': {
      post: { operationId: 'pay', parameters: [{ name: 'Idempotency-Key', in: 'header', schema: text }] },
    },
  },
};

export function bankFiles(url, { hosts = [] } = {}) {
  const connection = (auth = 'scheme: bearer') => `
    target: open_api
    base_url: ${url}
    auth: { ${auth}, secret: BANK_TOKEN }
    allow_private: true`;
  const cases = `
    spec: bank.json
    operations: ["*Case", pay]`;
  return {
    'bank.json': JSON.stringify(spec),
    'policies/all.cedar': `permit (principal, action, resource);

@approvers("finance")
forbid (principal, action == Action::"bank.transfer", resource)
when { context.args.body.currency == "eur" && context.args.body.amount > 5000 } unless { context.approved };`,
    'workspace.yaml': `version: 1
workspace: acme
connections:
  bank:${connection()}
    spec: bank.json
    idempotency: { header: Idempotency-Key, window: 24h }
    pin: { path.account: AC1 }
    tools:
      GET /{account}/transfers/{id}:
        name: getTransfer
        response: { keep: [id], redact: ["**.iban"] }
      PostTransfers:
        name: transfer
        destructive: true
        require: [body.amount]
        pin: { body.currency: eur, body.ledger: 9007199254740993 }
        response: { keep: [amount, payee], redact: [payee.iban] }
        effect:
          readback: { tool: getTransfer, args: "{'path': {'id': response.body.id}}" }
          verified_when: readback.body.currency == args.body.currency && response.body.status == 'sent'
  desk:${connection()}${cases}
    ${hosts.length > 0 ? `hosts: ${JSON.stringify(hosts)}` : ''}
  frail:${connection()}${cases}
  legacy:${connection('scheme: query, name: token')}${cases}
  graph:${connection()}
    tools:
      balance:
        read_only: true
        pin: { variables.account: AC1 }
        graphql: { document: "query Balance($account: ID!, $over: Float) { balance(of: $account, over: $over) }" }
      close:
        graphql: { document: "mutation { close }" }
agents:
  support: { tools: ["*"] }
limits:
  - { tool: bank.transfer, sum: args.body.amount, per: args.body.currency, max: 9000, window: month }
people:
  finance-lead: { groups: [finance] }
`,
  };
}
