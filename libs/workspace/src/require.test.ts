import { argumentProblems } from '#libs/arguments';
import { formatProblem } from '#libs/contracts';
import { compileWorkspace } from './index.js';

const integer = { type: 'integer' };
const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const object = (properties) => ({ type: 'object', properties });
const MONEY = object({ amount: integer, currency: { type: 'string', description: 'x'.repeat(200) } });

function compile(paths, body, { mediaType = 'application/json', policy = '' } = {}) {
  const post = {
    operationId: 'refund',
    parameters: [
      { name: 'filter.id', in: 'query', schema: { type: 'array', items: integer } },
      { name: 'X-Version', in: 'header', schema: { type: 'string' } },
    ],
    requestBody: { content: { [mediaType]: { schema: body } } },
  };
  const { workspace, problems, warnings } = compileWorkspace({
    'shop.json': JSON.stringify({
      openapi: '3.1.0',
      paths: { '/refunds': { post } },
      components: { schemas: { Money: MONEY } },
    }),
    'policies/all.cedar': `permit (principal, action, resource);\n${policy}`,
    'workspace.yaml': `version: 1
workspace: acme
connections:
  shop:
    target: open_api
    base_url: https://shop.example
    spec: shop.json
    headers: { X-Version: "2" }
    tools:
      refund:
        require: ${JSON.stringify(paths)}
  twin: { target: open_api, base_url: https://twin.example, spec: shop.json }
`,
  });
  const [tool, twin] = workspace?.tools ?? [];
  const takes = (args, which = tool) => argumentProblems(which, args).length === 0;
  return { tool, twin, takes, warnings, problems: problems.map(formatProblem) };
}

it('lists the argument as required, and leaves another connection on the same spec alone', () => {
  const { tool, twin, takes } = compile(['body.amount'], object({ amount: { ...integer, default: 0 } }));
  expect(tool.inputSchema.required).toEqual(['body']);
  expect(tool.inputSchema.properties.body).toEqual({ ...object({ amount: integer }), required: ['amount'] });
  expect(takes({ body: {} }, twin)).toBe(true);
});

it.each([
  ['a plain object', MONEY],
  ['a nullable member', object({ amount: { type: ['integer', 'null'] } })],
  ['an untyped member', object({ amount: {} })],
  ['a member that is true', object({ amount: true })],
  ['a member with a "not"', object({ amount: { not: { const: 0 } } })],
  ['a nullable body', { anyOf: [MONEY, { type: 'null' }] }],
  ['a body that may be text', { anyOf: [MONEY, { type: 'string' }] }],
  ['an allOf', { allOf: [ref('Money'), object({ note: { type: 'string' } })] }],
  ['one branch of a oneOf', { oneOf: [{ ...MONEY, required: ['amount'] }, { required: ['all'] }] }],
])('refuses every way of leaving it out of %s', (_, body) => {
  const { takes } = compile(['body.amount'], body);
  expect(takes({ body: { amount: 5 } })).toBe(true);
  const absent = [undefined, null, '', {}, { all: true }, { amount: null }];
  expect(absent.filter((each) => takes(each === undefined ? {} : { body: each }))).toEqual([]);
});

it('keeps the constraints that the spec has', () => {
  const { takes } = compile(['body.amount'], object({ amount: { not: { const: 0 } } }));
  expect(takes({ body: { amount: 0 } })).toBe(false);
});

it('requires a member of a shared definition in the one place', () => {
  const { takes } = compile(['body.refund.amount'], object({ refund: ref('Money'), fee: ref('Money') }));
  expect(takes({ body: { refund: { amount: 5 }, fee: {} } })).toBe(true);
  expect(takes({ body: { refund: {}, fee: { amount: 5 } } })).toBe(false);
  expect(takes({ body: { refund: { amount: 'five' } } })).toBe(false);
});

it('finds a name with a dot, and refuses an empty list only where it would not be sent', () => {
  const body = object({ lines: { type: 'array' } });
  const { takes } = compile(['query.filter.id', 'body.lines'], body);
  expect(takes({ query: { 'filter.id': [1] }, body: { lines: [] } })).toBe(true);
  expect(takes({ query: { 'filter.id': [] }, body: { lines: [] } })).toBe(false);
  const form = compile(['body.lines'], body, { mediaType: 'application/x-www-form-urlencoded' });
  expect([[1], []].map((lines) => form.takes({ body: { lines } }))).toEqual([true, false]);
});

it('lets a policy read the argument with no "has"', () => {
  const policy = `forbid (principal, action == Action::"shop.refund", resource)
    when { context.args.body.amount > 5000 };`;
  expect(compile([], MONEY, { policy }).warnings).toMatchObject([
    { message: expect.stringContaining('is optional') },
  ]);
  expect(compile(['body.amount'], MONEY, { policy })).toMatchObject({ problems: [], warnings: [] });
});

it.each([
  ['body.amuont', 'body has no argument "amuont"; did you mean "amount"?'],
  ['amount', 'the tool has no argument "amount"; it has query, body'],
  ['args.body.amount', 'the tool has no argument "args"; it has query, body'],
  ['body.amount.cents', 'body.amount has no argument "cents"; the spec declares none there'],
  ['body.lines.sku', 'body.lines is a list, and a path cannot reach into one'],
  ['body.constructor', 'body has no argument "constructor"; it has amount, lines'],
  ['header.X-Version', 'the tool has no argument "header"; it has query, body'],
])('refuses %s with its line', (path, cause) => {
  const body = object({ amount: integer, lines: { type: 'array', items: object({ sku: integer }) } });
  expect(compile(['body', path], body).problems).toEqual([
    `workspace.yaml:11:26: connections.shop.tools.refund.require[1]: ${cause}`,
  ]);
});
