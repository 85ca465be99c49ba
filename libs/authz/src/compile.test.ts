import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import cedar from '@cedar-policy/cedar-wasm/nodejs';
import {
  compile,
  FORBID_REFUND,
  object,
  PERMIT_ALL,
  refundVerdict,
  snapshotOf,
  toolOf,
  world,
} from '../../../test/support/policies.js';
import { cedarSchemaOf, compilePolicies } from './index.js';

const EXAMPLE = `permit (principal in Group::"support", action in Action::"call_tool", resource in Connection::"shop");
permit (principal, action == Action::"call_model", resource);

// Große Beträge; "quoted"
@approvers("finance")
forbid (principal, action == Action::"shop.createRefund", resource)
when { context.args.body.amount > 5000 }
unless { context.approved };
`;
const forbidWhen = (condition) => `${FORBID_REFUND}\nwhen { ${condition} };`;

it('names each policy by its place, and finds nothing wrong with the example', () => {
  const { policies, ...findings } = compile(EXAMPLE);
  expect(findings).toEqual({ problems: [], warnings: [] });
  expect(policies.map(({ id }) => id)).toEqual(['p.cedar:1', 'p.cedar:2', 'p.cedar:5']);
});

it('prints a schema under which Cedar itself accepts the example', () => {
  const answer = cedar.validate({ schema: cedarSchemaOf(world), policies: { staticPolicies: EXAMPLE } });
  expect(answer).toMatchObject({ type: 'success', validationErrors: [] });
});

it.each([EXAMPLE, EXAMPLE.replace('amount', 'amuont')])(
  'reads a BOM and CRLF like a clean file (%#)',
  (text) => {
    expect(compile(`\uFEFF${text.replaceAll('\n', '\r\n')}`)).toEqual(compile(text));
  },
);

it('gives file, line and column of a misspelt argument', () => {
  expect(compile(EXAMPLE.replace('amount', 'amuont')).problems).toEqual([
    'p.cedar:7:26: `body.amuont` is not an argument of shop.createRefund. Did you mean `amount`?',
  ]);
});

it.each(
  [
    [forbidWhen('context.args.body has amuont'), /^p.cedar:2:30: `body.amuont` is not an argument/],
    [forbidWhen('"é€" == "" || context.args.body.amount > "5"'), /^p.cedar:2:49: .*Long/],
    [forbidWhen('context.args.body.rate > 1'), /decimal/],
    [forbidWhen('context.args.body.extra.x == 1'), /has no type/],
    [forbidWhen('context.args.body.amount >'), /^p.cedar:2:35: unexpected token/],
    [forbidWhen('context.args.body.amount > 9223372036854775808'), /too large/],
    [forbidWhen('Agent::"reporter" in Group::"finance"'), /principal, action and resource only/],
    [forbidWhen(`${'('.repeat(5000)}true${')'.repeat(5000)}`), /too deeply nested/],
    [forbidWhen(`${'true && '.repeat(5000)}true`), /too deeply nested/],
    [FORBID_REFUND.replace('Refund', 'Refnd') + ';', /no action `shop.createRefnd`. Did you mean/],
    ['forbid (principal, action, resource in Connection::"shp");', /no connection `shp`/],
    ['forbid (principal, action == Action::"call_tool", resource);', /call_tool is a group/],
    ['forbid (principal, action, resource) when { resource.destructive };', /covers model calls/],
    ['permit (principal == ?principal, action, resource);', /Templates/],
    ['permit (principal, action, resource)', /unexpected end/],
    [
      `${PERMIT_ALL}\n${PERMIT_ALL}`,
      /^p.cedar:2:1: The id `all` is already taken by the policy at p.cedar:1/,
    ],
    [PERMIT_ALL.replace('all', ''), /An @id needs/],
    [' '.repeat(1_000_001), /longer than/],
  ].map(([text, problem]) => ({ text, problem })),
)('refuses with $problem', ({ text, problem }) => {
  expect(compile(text).problems).toEqual([expect.stringMatching(problem)]);
});

it('reports every bad policy of every file', () => {
  const files = ['a.cedar', 'b.cedar'].map((file) => ({
    file,
    text: `permit;\n${PERMIT_ALL.slice(11)}\nforbid;`,
  }));
  const places = compilePolicies(files, world).problems.map(({ file, line }) => `${file}:${line}`);
  expect(places).toEqual(['a.cedar:1', 'a.cedar:3', 'b.cedar:1', 'b.cedar:3']);
});

it('keeps a semicolon or comment marker inside a string', () => {
  const snapshot = snapshotOf(PERMIT_ALL, forbidWhen('context.args.body.reason == "a; // \\" b"'));
  expect(refundVerdict(snapshot, '{"reason":"a; // \\" b"}').kind).toBe('deny');
  expect(refundVerdict(snapshot, '{"reason":"a"}').kind).toBe('allow');
});

it('only warns of a group that has no agents', () => {
  expect(compile('permit (principal in Group::"suport", action, resource);')).toMatchObject({
    problems: [],
    warnings: ['p.cedar:1:29: No agent is in the group `suport`. Did you mean `support`?'],
  });
});

it('types arguments through references, combinations and recursion', () => {
  const node = { allOf: [object({ next: { $ref: '#/$defs/node' } }), object({ size: { enum: [1, 2] } })] };
  const schema = {
    ...object({ body: { anyOf: [{ type: 'null' }, { $ref: '#/$defs/node' }] } }),
    $defs: { node },
  };
  const changes = { tools: [toolOf('shop.createRefund', schema)] };
  const deep = `context.args.body${'.next'.repeat(12)}.size`;
  expect(compile(forbidWhen(`${deep} > 1`), changes).problems).toEqual([]);
  expect(compile(forbidWhen(`${deep} like "a"`), changes).problems).toEqual([
    expect.stringMatching(/String/),
  ]);
  expect(cedar.checkParseSchema(cedarSchemaOf({ ...world, ...changes })).type).toBe('success');
});

describe('an optional argument', () => {
  const FEE = 'context.args.body.fee';
  const slips = (text) => compile(text).warnings.filter((warning) => warning.includes('slips past'));

  it('gets a warning that says how to mend it', () => {
    expect(compile(forbidWhen(`context.args.body has fee && ${FEE} > 5`)).warnings).toEqual([
      'p.cedar:2:30: `body.fee` is optional in shop.createRefund, so a call that leaves it out slips past this forbid. ' +
        'Add `require: [body.fee]` to the tool in workspace.yaml, or remove the `has` tests before ' +
        '`context.args.body.fee` so that such a call is denied. If it is harmless, say `@may_omit("body.fee")`.',
    ]);
  });

  it.each([
    [`when { context.args.body has fee && ${FEE} > 5 }`, true],
    [`when { context has args.body.fee && ${FEE} > 5 }`, true],
    [`when { context.args has body.fee } when { ${FEE} > 5 }`, true],
    [`when { if context.args.body has fee then ${FEE} > 5 else false }`, true],
    [`unless { !(context.args.body has fee) || ${FEE} <= 5 }`, true],
    ['when { context.args.body has payee && context.args.body.payee.country == "x" }', true],
    ['when { context.args.body has metadata.kind && context.args.body.metadata.kind == "x" }', true],
    [`when { ${FEE} > 5 }`, false],
    [`when { !(context.args.body has fee) || ${FEE} > 5 }`, false],
    [`when { !(context.args has body.fee) || (context.args.body has fee && ${FEE} > 5) }`, false],
    [`when { if context.args.body has fee then ${FEE} > 5 else true }`, false],
    [`unless { context.args.body has fee && ${FEE} <= 5 }`, false],
  ])('is warned of exactly when leaving it out is allowed: %s', (conditions, isSlipping) => {
    const text = `${FORBID_REFUND} ${conditions};`;
    expect(slips(text)).toHaveLength(isSlipping ? 1 : 0);
    expect(refundVerdict(snapshotOf(PERMIT_ALL, text), '{"amount":1}').kind).toBe(
      isSlipping ? 'allow' : 'deny',
    );
  });

  it('is warned of once, however often it is read', () => {
    expect(slips(forbidWhen(`context.args.body has fee && ${FEE} > 5 && ${FEE} < 9`))).toHaveLength(1);
  });

  it.each([
    forbidWhen('context.args.body has amount && context.args.body.amount > 5'),
    forbidWhen('context.args.body has force'),
    forbidWhen(`!(context.args.body has fee) || ${FEE} > 5`),
    `@may_omit("body.fee, body.force") ${forbidWhen('context.args.body has force && context.args.body.force')}`,
  ])('needs no warning in %s', (text) => {
    expect(compile(text)).toMatchObject({ problems: [], warnings: [] });
  });

  it('may have a name that needs quoting', () => {
    const changes = { tools: [toolOf('shop.createRefund', object({ 'x-y': { type: 'integer' } }))] };
    const check = (guard) => compile(forbidWhen(`${guard} context.args["x-y"] > 5`), changes);
    expect(check('')).toMatchObject({ problems: [], warnings: [expect.stringContaining('is denied')] });
    expect(check('!(context.args has "x-y") ||')).toMatchObject({ problems: [], warnings: [] });
  });

  it('is said to deny the call when it is read with no guard', () => {
    expect(compile(forbidWhen(`${FEE} > 5`))).toMatchObject({
      problems: [],
      warnings: [expect.stringContaining('`body.fee` is optional, and a call that leaves it out is denied')],
    });
  });
});

it('finds nothing wrong with the policies in the manual', () => {
  const page = readFileSync(new URL('../../../docs/policy.md', import.meta.url), 'utf8');
  const examples = [...page.matchAll(/```cedar\n([^`]*)```/g)].map(([, text]) => text);
  expect(examples.length).toBeGreaterThan(0);
  for (const text of examples) expect(compile(text)).toMatchObject({ problems: [], warnings: [] });
});

it('accepts no policy deep enough to overflow Cedar once V8 has optimised it', () => {
  const nested = (open, close) => (size) => `${open.repeat(size)}principal.name == "a"${close.repeat(size)}`;
  const shapes = [
    nested('', ' || principal.name != "b"'),
    nested('(', ')'),
    nested('{a: ', '}.a'),
    nested('!!!!(', ') != true'),
    nested('if principal.name == "b" then false else ', ''),
  ];
  const policies = shapes.map((conditionOf) => {
    const textOf = (size) => `forbid (principal, action, resource) when { ${conditionOf(size)} };`;
    let size = 0;
    while (compile(textOf(size + 1)).problems.length === 0) size++;
    expect(size).toBeGreaterThan(4);
    return textOf(size);
  });
  const uid = { type: 'Agent', id: 'a' };
  const request = {
    principal: uid,
    action: { type: 'Action', id: 'a' },
    resource: uid,
    context: {},
    entities: [{ uid, attrs: { name: 'a' }, parents: [] }],
    policies: { staticPolicies: policies.join('\n') },
  };
  const script = `require('@cedar-policy/cedar-wasm/nodejs').isAuthorized(${JSON.stringify(request)})`;
  const output = execFileSync(process.execPath, ['--no-liftoff', '-p', `JSON.stringify(${script})`]);
  expect(JSON.parse(output).response).toMatchObject({ decision: 'deny', diagnostics: { errors: [] } });
});
