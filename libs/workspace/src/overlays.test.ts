import { dryRun } from '#libs/admission';
import { schemaProblem } from '#libs/arguments';
import { formatProblem } from '#libs/contracts';
import { parseJson, stringifyJson } from '#libs/json';
import { compileWorkspace } from './index.js';

const [text, integer] = [{ type: 'string' }, { type: 'integer' }];
const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const object = (properties, required?) => ({ type: 'object', properties, required });
const json = (schema) => ({ content: { 'application/json': { schema } } });
const account = { name: 'account', in: 'path', required: true, schema: text };
const expand = { name: 'expand', in: 'query', schema: text };
const key = (schema) => ({ name: 'Idempotency-Key', in: 'header', required: true, schema });
const way = (kind, name) => object({ kind: { const: kind }, [name]: text }, ['kind']);

const SPEC = JSON.stringify({
  openapi: '3.1.0',
  paths: {
    '/{account}/refunds': {
      parameters: [account],
      get: { operationId: 'ListRefunds', parameters: [expand] },
      post: {
        operationId: 'PostRefunds',
        requestBody: {
          required: true,
          ...json(
            object(
              {
                price: ref('Money'),
                fee: ref('Money'),
                ledger: integer,
                metadata: { type: 'object', additionalProperties: text },
                way: { oneOf: [way('card', 'last4'), way('bank', 'iban')] },
                lines: { type: 'array', items: object({ sku: text }) },
              },
              ['price'],
            ),
          ),
        },
        responses: { 200: json(object({ id: text, card: object({ number: text }) })) },
      },
    },
    '/ping': { get: { summary: 'Has no operationId' } },
    '/charges': { get: { operationId: 'ListCharges', parameters: [expand] } },
    '/old/charges': { get: { operationId: 'ListCharges' } },
    '/payments': {
      post: { operationId: 'Pay', parameters: [key(text)], requestBody: json(object({ n: text })) },
    },
    '/payouts': { post: { operationId: 'PayOut', parameters: [key({ ...text, format: 'uuid' })] } },
  },
  components: {
    schemas: {
      Money: object({ amount: integer, currency: { ...text, description: 'x'.repeat(200) } }, ['currency']),
    },
  },
});

/** `lines` start at line 8, column 5. */
function compile(
  lines,
  { policy = '', top = '', spec = 'spec: shop.json', url = 'https://shop.example' } = {},
) {
  const { workspace, problems, warnings } = compileWorkspace({
    'shop.json': SPEC,
    'policies/all.cedar': `permit (principal, action, resource);\n${policy}`,
    'workspace.yaml': `version: 1
workspace: acme
connections:
  shop:
    target: open_api
    base_url: ${url}
    ${spec}
    ${[lines].flat().join('\n    ')}
agents: { support: { tools: ["*"] } }
${top}`,
  });
  const told = (found) => found.map((each) => formatProblem(each).replace('workspace.yaml:', ''));
  const snapshot = workspace && { ...JSON.parse(JSON.stringify(workspace)), version: 1 };
  for (const { inputSchema } of snapshot?.tools ?? []) expect(schemaProblem(inputSchema)).toBeUndefined();
  return {
    snapshot,
    problems: told(problems),
    warnings: told(warnings),
    names: snapshot?.tools.map(({ id }) => id.slice('shop.'.length)),
    tool: (name) => snapshot.tools.find(({ id }) => id === `shop.${name}`),
    /** The arguments that would be sent, or why none would. */
    async call(name, args) {
      const call = { agent: 'support', tool: `shop.${name}`, args: parseJson(JSON.stringify(args)) };
      const { ruling } = await dryRun(snapshot, call);
      return ruling.kind === 'refused' ? ruling.error.message : stringifyJson(ruling.args);
    },
  };
}

describe('choosing and naming', () => {
  it.each([
    ['["*Refunds"]', ['ListRefunds', 'PostRefunds']],
    ['["get /{account}/*", Pay]', ['ListRefunds', 'Pay']],
    ['["* /pay*", "!PayOut"]', ['Pay']],
    ['["!GET *"]', ['PostRefunds', 'Pay', 'PayOut']],
    ['["!List*", "*Refunds"]', ['PostRefunds']],
  ])('takes operations: %s, and warns of no others', (operations, names) => {
    expect(compile(`operations: ${operations}`)).toMatchObject({ names, warnings: [] });
  });

  it('names an operation that has no operationId, or that of another', () => {
    const { names, warnings } = compile([
      'tools:',
      '  GET /ping: { name: ping }',
      '  get /old/charges: { name: oldCharges }',
      '  ListCharges: { name: charges }',
    ]);
    expect(names).toEqual(['ListRefunds', 'PostRefunds', 'ping', 'charges', 'oldCharges', 'Pay', 'PayOut']);
    expect(warnings).toEqual([]);
  });

  it('gives the new name to policies, effects, limits and "operations"', async () => {
    const lines = [
      'operations: [refund, ListRefunds]',
      'tools:',
      '  ListRefunds: { name: refunds }',
      '  PostRefunds: { name: refund, effect: { lookup: { tool: refunds, found_when: "lookup.body.n > 0" } } }',
    ];
    const { tool, call } = compile(lines, {
      policy: 'forbid (principal, action == Action::"shop.refunds", resource);',
      top: 'limits: [{ tool: shop.refund, max: 1, window: day }]',
    });
    expect(tool('refund')).toMatchObject({
      listedName: 'shop__refund',
      effect: { lookup: { tool: 'shop.refunds' } },
    });
    expect(await call('refunds', { path: { account: 'a' } })).toMatch(/denied/);
    expect(await call('ListRefunds', {})).toMatch(/no such tool/);
  });

  it('compiles risk and body_encoding', () => {
    const { snapshot, tool } = compile(['risk: high', 'tools: { Pay: { body_encoding: form } }']);
    expect(snapshot.connections[0].risk).toBe('high');
    expect(tool('Pay').operation.body.encoding).toBe('form');
  });

  it('warns of an entry that is left out', () => {
    expect(compile(['operations: [Pay]', 'tools: { PayOut: {} }']).warnings).toEqual([
      expect.stringMatching(/^9:14: .*left out by "operations"/),
    ]);
  });
});

describe('pinned and hidden arguments', () => {
  const pins = [
    'pin: { path.account: AC1 }',
    'hide: [query.expand]',
    'tools:',
    '  PostRefunds:',
    '    pin: { body.price.currency: eur, body.ledger: 9007199254740993, body.metadata.by: agent, body.way.kind: card }',
    '    hide: [body.lines]',
    '    arguments: { body.price.amount: In cents. }',
  ];

  it('leave the input schema, with groups that they leave empty', () => {
    const { tool } = compile(pins);
    const nothing = { type: 'object', properties: {}, additionalProperties: false };
    expect([tool('ListRefunds').inputSchema, tool('ListCharges').inputSchema]).toEqual([nothing, nothing]);
    const { properties, required, $defs } = tool('PostRefunds').inputSchema;
    expect(Object.keys(properties.body.properties)).toEqual(['price', 'fee', 'metadata', 'way']);
    expect(properties.body.properties.price.properties).toEqual({
      amount: { ...integer, description: 'In cents.' },
    });
    expect(JSON.stringify(properties.body.properties.way)).not.toMatch(/kind|oneOf/);
    expect(required).toBeUndefined();
    // The fee shares the price's definition.
    expect($defs.Money).toMatchObject({ required: ['currency'], properties: { amount: integer } });
    expect($defs.Money.properties.amount.description).toBeUndefined();
  });

  it('are put in beside what the agent gave, digit for digit', async () => {
    expect(
      await compile(pins).call('PostRefunds', { body: { price: { amount: 5 }, metadata: { a: 'b' } } }),
    ).toBe(
      '{"body":{"price":{"amount":5,"currency":"eur"},"metadata":{"a":"b","by":"agent"},' +
        '"ledger":9007199254740993,"way":{"kind":"card"}},"path":{"account":"AC1"}}',
    );
  });

  it.each([
    [{ path: { account: 'AC1' } }, 'path.account is not accepted here'],
    [{ body: { price: { currency: 'usd' } } }, 'body.price.currency is not accepted here'],
    [{ body: { price: { Currency: 'usd' } } }, 'body.price.Currency is not accepted here'],
    [{ body: { PRICE: { amount: 1 } } }, 'body.PRICE is not accepted here'],
    [{ body: { metadata: '' } }, 'body.metadata must be an object'],
    [{ body: { lines: [] } }, 'body.lines is not accepted here'],
    [{ body: { price: { amount: '5' } } }, 'body.price.amount must be an integer'],
  ])('refuse %j', async (args, cause) => {
    expect(await compile(pins).call('PostRefunds', args)).toContain(cause);
  });

  it("are read by Cedar with no `has`, and a tool's own pin wins", async () => {
    const policy = `forbid (principal, action == Action::"shop.PostRefunds", resource)
      when { context.args.path.account == "AC2" && context.args.body.price.currency == "eur" };`;
    const own = pins.map((line) => line.replace('pin: { body', 'pin: { path.account: AC2, body'));
    expect(await compile(pins, { policy }).call('PostRefunds', {})).toContain('"AC1"');
    expect(await compile(own, { policy }).call('PostRefunds', {})).toMatch(/denied/);
  });
});

it('shows an effect only what it reads, and a redacted field only if it names it', () => {
  const { tool } = compile([
    'tools:',
    '  ListRefunds: { response: { redact: ["data[].email", data.iban] } }',
    '  PostRefunds:',
    '    response: { keep: [id], redact: [card.number, "**.num"] }',
    '    effect:',
    '      verified_when: response.body.card.number != "" && response.status == 200',
    '      lookup: { tool: ListRefunds, found_when: "lookup.body.data.exists(r, has(r.email))" }',
  ]);
  expect(tool('PostRefunds').response.judged).toEqual({ keep: [['card', 'number']], drop: [['**', 'num']] });
  expect(tool('ListRefunds').response.judged).toEqual({ keep: [], drop: [['data', 'iban']] });
});

describe('an idempotency key that the spec declares', () => {
  it("is the gateway's to fill, unless a receipt id would not fit", async () => {
    const { tool, call } = compile('');
    expect(tool('Pay').idempotencyHeader).toBe('idempotency-key');
    expect(await call('Pay', {})).toBe('{}');
    expect(tool('PayOut').idempotencyHeader).toBeUndefined();
    expect(await call('PayOut', {})).toMatch(/header is required/);
  });
});

describe('GraphQL', () => {
  const lines = [
    'tools:',
    '  issues:',
    '    graphql:',
    '      document: |',
    '        query Issues($repo: ID!, $first: Int = 10, $filter: Filter, $since: DateTime) {',
    '          issues(repo: $repo, first: $first, filter: $filter, since: $since) { ...Brief }',
    '        }',
    '        fragment Brief on Issue { title }',
    '      types: "input Filter { states: [State!]!, or: Filter } enum State { OPEN CLOSED }"',
  ];

  it('needs no spec, and is no read until it is marked so', () => {
    const { tool, warnings } = compile(lines, { spec: '' });
    expect(warnings).toEqual([]);
    expect(tool('issues')).toMatchObject({
      readOnly: false,
      operation: { method: 'POST', path: '/graphql' },
      graphql: { operationName: 'Issues' },
    });
    const reviewed = compile([...lines, '    read_only: true'], { url: 'https://shop.example/graphql' });
    expect(reviewed.tool('issues')).toMatchObject({ readOnly: true, operation: { path: '' } });
  });

  it.each([
    [{ repo: 'r', first: null, since: { any: 1 }, filter: { states: [], or: { states: ['OPEN'] } } }, /^\{/],
    [{}, /variables.repo is required/],
    [{ repo: 'r', first: 1.5 }, /variables.first must be an integer/],
    [{ repo: 'r', query: 'mutation { x }' }, /variables.query is not accepted/],
    [{ repo: 'r', filter: { states: ['SHUT'] } }, /"OPEN", "CLOSED"/],
    [{ repo: 'secret' }, /denied/],
  ])('checks the variables %j', async (variables, expected) => {
    const policy =
      'forbid (principal, action == Action::"shop.issues", resource) when { context.args.variables.repo == "secret" };';
    expect(await compile(lines, { policy }).call('issues', { variables })).toMatch(expected);
  });
});

describe('a mistake has its line, column and cause', () => {
  const refunds = (overlay) => `tools: { PostRefunds: { ${overlay} } }`;
  const graphql = (document, more = '') => `tools: { q: { graphql: { document: "${document}" }${more} } }`;

  it.each(
    [
      ['operations: ["!ListRefund"]', /^8:18: .*matches no operation; did you mean "ListRefunds"/],
      ['operations: []', /^8:5: .*must not be empty/],
      ['risk: hihg', /^8:11: .*expected normal or high/],
      ['tools: { GET /pong: {} }', /^8:14: .*did you mean "GET \/ping"/],
      ['tools: { GET /ping: {} }', /^8:14: .*was skipped: .*name/],
      ['tools: { Pay: {}, POST /payments: {} }', /^8:23: .*"Pay" is the same operation/],
      ['tools: { Pay: { name: PayOut } }', /^8:27: .*also the name of POST \/payouts/],
      ['tools: { Pay: { name: "a b" } }', /^8:27: .*use 1 to 128/],
      ['tools: { Pay: { name: pay }, pay: {} }', /^8:34: .*write this under "Pay"/],
      ['pin: { path.acount: a }', /^8:25: .*no tool of this connection/],
      ['pin: { path.account: ".." }', /^8:26: .*path segment/],
      ['hide: [path.account]', /^8:12: .*cannot be hidden; pin it/],
      [refunds('pin: { body.legder: 1 }'), /^8:49: .*did you mean "ledger"/],
      [refunds('pin: { body.ledger: "1" }'), /^8:49: .*body.ledger must be an integer/],
      [refunds('pin: { body.metadata.n: 1 }'), /must be a string/],
      [refunds('pin: { body.ledger: null }'), /needs a value/],
      [refunds('pin: { body.lines.sku: a }'), /is a list/],
      [refunds('pin: { body.metadata: {}, body.metadata.a: b }'), /pinned as a whole/],
      [refunds('require: [body.ledger], hide: [body.ledger]'), /cannot be hidden/],
      [refunds('arguments: { body.nope: x }'), /^8:42: .*body has no argument "nope"/],
      [refunds('response: { redact: [card.numbr] }'), /^8:50: .*did you mean "number"/],
      [refunds('response: { keep: ["**.id"] }'), /only "redact" may begin/],
      [refunds('response: { redact: [a..b] }'), /names joined by dots/],
      [graphql('{ a '), /^8:40: .*at its line 1, column 5: Syntax Error/],
      [graphql('{ a(b: $c) }'), /"\$c" is not defined/],
      [graphql('query($c: Int) { a }'), /"\$c" is never used/],
      [graphql('{ ...F }'), /Unknown fragment "F"/],
      [graphql('query A { a } mutation B { b }'), /has 2 operations/],
      [graphql('subscription { a }'), /never ends/],
      [graphql('{a'.repeat(9000)), /nested too deeply|Syntax Error/],
      [graphql('mutation { a }', ', read_only: true'), /mutation cannot be read-only/],
      [graphql('{ a }', ', name: Pay'), /already a tool shop.Pay/],
      ['tools: { q: { graphql: { document: "{ a }", types: "type A { b: Int }" } } }', /expected an input/],
    ].map(([line, cause]) => [cause, line]),
  )('%s', (cause, line) => {
    expect(compile(line).problems).toContainEqual(expect.stringMatching(cause));
  });

  it('only warns of a field that the spec may have left out', () => {
    expect(compile(refunds('response: { redact: [client_secret] }'))).toMatchObject({
      problems: [],
      warnings: expect.arrayContaining([expect.stringContaining('no field "client_secret"')]),
    });
  });
});
