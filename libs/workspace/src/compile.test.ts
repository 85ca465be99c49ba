import fc from 'fast-check';
import { stringify } from 'yaml';
import { formatProblem } from '#libs/contracts';
import { secretNamesOf } from '#libs/route';
import { compileWorkspace, workspaceNameOf } from './index.js';

const responses = { 200: { description: 'ok' } };
const parameter = (name, where, required = false) => ({
  name,
  in: where,
  required,
  schema: { type: 'string' },
});
const specOf = (paths) => JSON.stringify({ openapi: '3.1.0', info: { title: 'Shop', version: '1' }, paths });
const SPEC = specOf({
  '/orders': {
    get: {
      operationId: 'listOrders',
      parameters: [
        parameter('X-Key', 'header', true),
        parameter('X-Version', 'header'),
        parameter('key', 'query', true),
        parameter('page', 'query'),
      ],
      responses,
    },
    post: { operationId: 'searchOrders', responses },
    delete: { operationId: 'clearOrders', responses },
  },
});
const PERMIT = '@id("all")\npermit (principal, action, resource);\n';
const CANARY = 'CANARY7f3a91c0de55b2a4e6f8';

/** `connection` starts at line 9, column 5. */
function yamlOf({
  connection = '',
  agent = 'tools: ["shop.*"]',
  url = 'https://shop.example/v1/',
  top = '',
} = {}) {
  return `version: 1
workspace: acme
env: test
connections:
  shop:
    target: open_api
    base_url: ${url}
    spec: shop.json
    ${connection}
agents:
  support:
    ${agent}
${top}`;
}

function compile(yaml, files = {}) {
  const result = compileWorkspace({
    'workspace.yaml': typeof yaml === 'string' ? yaml : yamlOf(yaml),
    'shop.json': SPEC,
    'policies/all.cedar': PERMIT,
    ...files,
  });
  const lines = (found) => found.map((each) => formatProblem(each).replace('workspace.yaml:', ''));
  expect(result.workspace === undefined).toBe(result.problems.length > 0);
  return { ...result, problems: lines(result.problems), warnings: lines(result.warnings) };
}

const toolOf = ({ workspace }, id) => workspace.tools.find((tool) => tool.id === id);

describe('a valid workspace', () => {
  it('compiles every setting', () => {
    const { workspace, warnings } = compile({
      connection:
        'auth: { scheme: bearer, secret: TOKEN }\n    timeout: 1500ms\n    headers: { X-Team: blue }',
      agent: '{ groups: [a, a, b], tools: ["shop.*"], visible_when: "true", requests_per_minute: 60 }',
    });
    expect(warnings).toEqual([]);
    expect(workspace).toMatchObject({ format: 1, workspace: 'acme', env: 'test', policies: [{ id: 'all' }] });
    expect(workspace.connections).toEqual([
      {
        name: 'shop',
        target: 'open_api',
        tier: 'native',
        baseUrl: 'https://shop.example/v1',
        auth: { scheme: 'bearer', secret: 'TOKEN' },
        allowPrivate: false,
        timeoutMs: 1500,
        headers: { 'x-team': 'blue' },
      },
    ]);
    expect(workspace.agents).toEqual([
      { name: 'support', groups: ['a', 'b'], tools: ['shop.*'], visibleWhen: 'true', requestsPerMinute: 60 },
    ]);
    expect(toolOf({ workspace }, 'shop.listOrders').listedName).toBe('shop__listOrders');
    expect(secretNamesOf(workspace)).toEqual(['TOKEN']);
  });

  it('defaults to prod and 30 s, and takes an empty section', () => {
    const { workspace } = compile(yamlOf({ connection: 'headers:' }).replace('env: test', ''));
    expect(workspace).toMatchObject({ env: 'prod', connections: [{ timeoutMs: 30_000, headers: {} }] });
  });

  it.each([
    ['a BOM and CRLF', (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
    ['lone CRs', (text) => text.replaceAll('\n', '\r')],
  ])('is the same with %s', (_, save) => {
    const saved = { 'policies/all.cedar': save(PERMIT), 'shop.json': save(SPEC) };
    expect(compile(save(yamlOf()), saved)).toEqual(compile({}));
  });

  it('is the same with comments, quotes and document marks', () => {
    const text = yamlOf().replace('acme', '"acme" # ours').replace('  shop:', "  'shop':");
    expect(compile(`# top\n---\n${text.replace('shop.json', '.\\shop.json')}...\n`)).toEqual(compile({}));
  });

  it('does not depend on the order of the files', () => {
    const files = Object.entries({
      'workspace.yaml': yamlOf(),
      'shop.json': SPEC,
      'policies/a.cedar': PERMIT,
      'policies/b.cedar': PERMIT.replace('all', 'again'),
    });
    const [forwards, backwards] = [files, files.toReversed()].map((each) =>
      compileWorkspace(Object.fromEntries(each)),
    );
    expect(forwards.workspace.policies).toHaveLength(2);
    expect(JSON.stringify(backwards)).toBe(JSON.stringify(forwards));
  });

  it('follows anchors and merge keys, and lets connections share a spec', () => {
    const twin = '  twin: { timeout: 5s, <<: *base, spec: ./shop.json }\nagents:';
    const result = compile(
      yamlOf({ connection: 'timeout: 9s' }).replace('  shop:', '  shop: &base').replace('agents:', twin),
    );
    expect(result.workspace.connections[1]).toMatchObject({
      baseUrl: 'https://shop.example/v1',
      timeoutMs: 5000,
    });
    expect(toolOf(result, 'twin.listOrders').inputSchema).toEqual(
      toolOf(result, 'shop.listOrders').inputSchema,
    );
  });

  it('treats "constructor" as any other name', () => {
    const text = yamlOf({ connection: 'headers: { constructor: x }', agent: 'tools: ["*"]' });
    const { workspace } = compile(
      text.replace('  shop:', '  constructor:').replace('support:', 'constructor:'),
    );
    expect(workspace.connections).toMatchObject([{ name: 'constructor', headers: { constructor: 'x' } }]);
    expect(workspace.agents[0].name).toBe('constructor');
  });
});

describe('a mistake has its line, column and cause', () => {
  const bomb = Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`);

  it.each(
    [
      ['', /^1:1: the file is empty/],
      ['# nothing\n', /^1:1: the file is empty/],
      ['- a\n', /^1:1: expected a mapping/],
      [`${yamlOf()}---\nversion: 1\n`, /^13:1: a second YAML document/],
      [yamlOf().replace('    spec', '\tspec'), /^8:1: a tab is used to indent/],
      [yamlOf().replace('version: 1', 'version: 2'), /^1:10: version: .*reads "version: 1"/],
      [yamlOf().replace('workspace: acme', ''), /^1:1: workspace: is missing/],
      [yamlOf().replace('    spec: shop.json', ''), /^5:3: connections.shop.spec: is missing/],
      [yamlOf().replace('acme', '2024'), /^2:12: workspace: expected text; put it in quotes/],
      [yamlOf().replace('  shop:', '  my.shop:'), /^5:3: connections: this name cannot be used/],
      [yamlOf().replace('support:', '__proto__:'), /^11:3: "__proto__" cannot be used/],
      [
        yamlOf().replace('connections', 'conections'),
        /^4:1: unknown key "conections"; did you mean "connections"/,
      ],
      [yamlOf().replace('open_api', 'openapi'), /^6:13: .*did you mean "open_api"/],
      [yamlOf().replace('shop.json', 'toString'), /^8:11: .*cannot read toString: there is no such file/],
      [yamlOf().replace('shop.json', 'https://shop.example/spec'), /^8:11: .*not a URL/],
      [`a0: &a0 x\n${bomb.join('\n')}`, /^\d+:\d+: more than 200000 values/],
      ['a: &a [*a]', /^1:\d+: nested more than 64/],
      [`a: ${'['.repeat(20_000)}${']'.repeat(20_000)}`, /^1:\d+: nested /],
      [`# ${'x'.repeat(2 ** 20)}`, /^1:1: cannot be read: it is larger than the limit of 1 MiB/],
      [{ top: 'env: prod' }, /^13:1: duplicate key "env"/],
      [{ connection: 'allowPrivate: true' }, /^9:5: .*did you mean "allow_private"/],
      [{ connection: 'allow_private: yes' }, /^9:20: .*expected true or false/],
      [{ connection: '<<: 5' }, /^9:5: "<<" takes a mapping/],
      [{ connection: 'timeout: 30' }, /^9:14: .*with its unit/],
      [{ connection: 'timeout: 51s' }, /^9:14: .*from 1ms to 50s/],
      [{ connection: 'timeout: 0s' }, /^9:14: .*from 1ms to 50s/],
      [{ connection: 'auth: { scheme: header, secret: A }' }, /^9:5: .*auth.name: is missing/],
      [{ connection: 'auth: { scheme: header, secret: A, name: Host }' }, /^9:46: .*sets "host" itself/],
      [{ connection: 'auth: { scheme: basic, secret: A, username: "a:b" }' }, /^9:49: .*no colon/],
      [{ connection: 'headers: { "X Y": a }' }, /^9:16: .*a header name has/],
      [{ connection: 'headers: { A: "b\\r\\nc: d" }' }, /^9:19: .*one line of printable ASCII/],
      [{ connection: 'headers: { A: 2.10 }' }, /^9:19: .*put it in quotes/],
      [{ connection: 'headers: { A: b, a: c }' }, /^9:22: .*given twice/],
      [{ connection: 'headers: { Content-Length: "1" }' }, /^9:16: .*sets "content-length" itself/],
      [
        { connection: 'headers: { k: v }\n    auth: { scheme: header, secret: A, name: K }' },
        /^9:16: .*already carries/,
      ],
      [{ connection: 'tools: { listOrder: { read_only: true } }' }, /^9:14: .*did you mean "listOrders"/],
      [{ connection: 'tools: { clearOrders: { read_only: true } }' }, /^9:40: .*DELETE cannot be read-only/],
      [
        { connection: 'tools: { listOrders: { read_only: true, destructive: true } }' },
        /^9:39: .*cannot be both/,
      ],
      [{ agent: 'tools: shop.*' }, /^12:12: agents.support.tools: expected a list/],
      [{ agent: 'groups: [ok, Not]' }, /^12:18: agents.support.groups\[1\]: use 1 to 64/],
      [{ agent: 'requests_per_minute: 0' }, /^12:26: .*at least 1/],
      [{ agent: 'requests_per_minute: 010' }, /^12:26: .*no leading zero/],
      [{ agent: 'visible_when: "1 +"' }, /^12:19: agents.support.visible_when: /],
    ].map(([yaml, cause]) => [cause, yaml]),
  )('%s', (cause, yaml) => {
    expect(compile(yaml).problems).toContainEqual(expect.stringMatching(cause));
  });

  it.each([
    [{ url: `https://me:${CANARY}@shop.example` }, 'user name or password'],
    [{ url: `https://shop.example?key=${CANARY}` }, 'must not have a query'],
    [{ url: `https://shop.example/#${CANARY}` }, 'must not have a fragment'],
    [{ url: `ftp://me:${CANARY}@shop.example` }, 'http:// or https://'],
    [{ url: `https://{region}.example/${CANARY}` }, 'variables are not filled in'],
    [{ connection: `auth: { scheme: bearer, secret: ${CANARY} }` }, 'looks like the secret itself'],
    [{ connection: `auth: { scheme: bearer, secret: sk_live_CANARY }` }, 'looks like the secret itself'],
    [{ connection: `auth: { scheme: bearer, secret: a-CANARY }` }, 'name of an environment variable'],
    [{ connection: `auth: { scheme: bearer, secret:CANARY }` }, 'unknown key'],
    [{ connection: `auth: { scheme: bearer, secret: *CANARY }` }, 'no anchor'],
    [{ connection: `auth: { scheme: bearer, secret: !CANARY }` }, 'tags are not supported'],
    [{ connection: `auth: |CANARY` }, 'invalid YAML'],
    [{ connection: `auth: ${CANARY}` }, 'expected a mapping'],
    [{ connection: `headers: { Authorization: Bearer ${CANARY} }` }, 'stored in the clear'],
  ])('never repeats the credential in %j', (yaml, cause) => {
    const report = JSON.stringify(compile(yaml));
    expect(report).toContain(cause);
    expect(report).not.toMatch(/canary/i);
  });

  it('reports the mistakes of every step at once, in order', () => {
    const { problems } = compile(
      { url: 'shop', connection: 'timeot: 1s\n    tools: { nope: {} }', agent: 'requests_per_minute: many' },
      { 'policies/bad.cedar': '\npermit (' },
    );
    expect(problems.map((each) => /^\D*\d+/.exec(each)[0])).toEqual([
      '7',
      '9',
      '10',
      '13',
      'policies/bad.cedar:2',
    ]);
  });

  it('blames neither policies nor globs for a spec that is broken', () => {
    const policy = 'permit (principal, action == Action::"shop.listOrders", resource);';
    const { problems, warnings } = compile({}, { 'shop.json': '{\n"a": ]', 'policies/all.cedar': policy });
    expect([...problems, ...warnings]).toEqual([expect.stringMatching(/^shop.json:/)]);
  });

  it('refuses an identity that is too long, and a shared listed name', () => {
    const spec = (...ids) =>
      specOf(Object.fromEntries(ids.map((operationId, n) => [`/${n}`, { get: { operationId, responses } }])));
    const long = yamlOf().replace('  shop:', `  ${'c'.repeat(64)}:`);
    expect(compile(long, { 'shop.json': spec('x'.repeat(191)) }).problems).toEqual([]);
    expect(compile(long, { 'shop.json': spec('x'.repeat(192)) }).problems).toEqual([
      expect.stringMatching(/^8:11: .*257 characters/),
    ]);

    // These two have the same digest.
    const twins = [24148, 47364].map((n) => `${'y'.repeat(70)}${n}`);
    expect(compile({}, { 'shop.json': spec(...twins) }).problems).toEqual([
      expect.stringContaining('would both be listed as shop__yyy'),
    ]);
  });

  it('places every problem, whatever is done to the text', () => {
    const text = yamlOf({ connection: 'auth: &a { scheme: bearer, secret: A }' });
    const scrap = fc.oneof(
      fc.constantFrom(...'\n\t:-?[]{}&*!|>"#%,', '<<: ', '*a', '~'),
      fc.jsonValue().map((value) => stringify(value)),
    );
    const edit = fc.tuple(fc.nat(text.length), fc.nat(12), scrap);
    const property = fc.property(fc.array(edit, { maxLength: 3 }), (edits) => {
      const edited = edits.reduce(
        (all, [at, cut, put]) => all.slice(0, at) + put + all.slice(at + cut),
        text,
      );
      for (const problem of compile(edited).problems) expect(problem).toMatch(/^\d+:\d+: \S/);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  it('still gives the name of an invalid workspace', () => {
    expect(workspaceNameOf({ 'workspace.yaml': yamlOf({ url: '5' }) })).toBe('acme');
    expect(workspaceNameOf({ 'workspace.yaml': 'workspace: ../x' })).toBeUndefined();
    expect(workspaceNameOf({})).toBeUndefined();
  });
});

describe('warnings', () => {
  it.each(['localhost', 'a.localhost.', '127.1', '0x7f000001', '10.0.0.1', '[::1]', '[::ffff:192.168.0.1]'])(
    'warns of %s without allow_private',
    (host) => {
      const url = `http://${host}:9000`;
      expect(compile({ url }).warnings).toEqual([expect.stringMatching(/^7:15: .*allow_private/)]);
      expect(compile({ url, connection: 'allow_private: true' }).warnings).toEqual([]);
    },
  );

  it.each([
    [/^12:13: .*matches no tool; did you mean "shop.\*"/, { agent: 'tools: [shp.*]' }, {}],
    [
      /^7:15: .*unencrypted/,
      { url: 'http://shop.example', connection: 'auth: { scheme: bearer, secret: A }' },
      {},
    ],
    [/^9:18: .*sent as written/, { connection: 'headers: {A: "${TEAM}"}' }, {}],
    [/^policies: .*every call is denied/, {}, { 'policies/all.cedar': '// none yet' }],
  ])('%s', (warning, yaml, files) => {
    expect(compile(yaml, files)).toMatchObject({ problems: [], warnings: [expect.stringMatching(warning)] });
  });

  it('warns once of skipped operations, and refuses an overlay on one', () => {
    const broken = (operationId) => ({ operationId, parameters: [{ $ref: '#/nowhere' }], responses });
    const item = { get: { operationId: 'fine', responses }, put: broken('one'), post: broken('two') };
    const files = { 'shop.json': specOf({ '/a': item }) };
    expect(compile({}, files).warnings).toEqual([
      expect.stringMatching(/^8:11: .*2 of 3 operations skipped/),
    ]);
    expect(compile({ connection: 'tools: { one: { destructive: true } }' }, files).problems).toEqual([
      expect.stringMatching(/^9:14: .*"one" was skipped: \S/),
    ]);
  });
});

describe('tools', () => {
  it.each([
    ['listOrders', '{ description: Ours }', { description: 'Ours', readOnly: true, destructive: false }],
    ['listOrders', '{ destructive: true }', { readOnly: false, destructive: true }],
    ['listOrders', '{ read_only: false }', { readOnly: false, destructive: false }],
    ['searchOrders', '{ read_only: true }', { readOnly: true, destructive: false }],
    ['clearOrders', '{ destructive: false }', { readOnly: false, destructive: false }],
  ])('overlays %s with %s', (name, overlay, expected) => {
    expect(toolOf(compile({ connection: `tools: { ${name}: ${overlay} }` }), `shop.${name}`)).toMatchObject(
      expected,
    );
  });

  it.each([
    ['auth: { scheme: header, secret: A, name: x-key }', ['X-Version', 'key', 'page'], ['query']],
    ['auth: { scheme: query, secret: A, name: key }', ['X-Key', 'X-Version', 'page'], ['header']],
    ['headers: { X-KEY: a, x-version: b }', ['key', 'page'], ['query']],
  ])('takes out the parameters set by %s, for that connection alone', (connection, left, required) => {
    const twin = '  twin: { target: open_api, base_url: "https://twin.example", spec: shop.json }\nagents:';
    const result = compile(yamlOf({ connection }).replace('agents:', twin));
    const { operation, inputSchema } = toolOf(result, 'shop.listOrders');
    const named = Object.values(inputSchema.properties).flatMap((group) => Object.keys(group.properties));
    expect(operation.parameters.map(({ name }) => name).sort()).toEqual(left);
    expect(named.sort()).toEqual(left);
    expect(inputSchema.required).toEqual(required);
    expect(toolOf(result, 'twin.listOrders').inputSchema).toEqual(
      toolOf(compile({}), 'shop.listOrders').inputSchema,
    );
  });
});
