import fc from 'fast-check';
import { importSpec } from '#libs/openapi';
import { graphqlFaultOf, mismatchOf, viewsOf } from './index.js';

const resultOf = (body) => ({
  encoding: 'json',
  body: typeof body === 'string' ? body : JSON.stringify(body),
});
const paths = (written) => written?.map((path) => path.split('.'));

describe('a view', () => {
  const view = ({ keep, redact = [] }) => ({
    keep: paths(keep),
    redact: paths(redact),
    judged: { keep: [[]], drop: paths(redact) },
  });
  const BODY =
    '{"n":9007199254740993,"data":[{"id":1.50,"key":"k"},[{"id":2}],7],"by":{"a":{"key":1},"b":null}}';

  it.each([
    [{ keep: ['n', 'data.id'] }, '{"n":9007199254740993,"data":[{"id":1.50},[{"id":2}]]}'],
    [{ keep: ['data.*.key', 'by.*.key'] }, '{"data":[{"key":"k"},[{}]],"by":{"a":{"key":1}}}'],
    [{ keep: ['by'], redact: ['by.*'] }, '{"by":{"a":"[redacted]","b":"[redacted]"}}'],
    [
      { redact: ['**.key', 'n.below'] },
      BODY.replace('"k"', '"[redacted]"').replace('"key":1', '"key":"[redacted]"'),
    ],
    [{ keep: ['constructor'] }, '{}'],
  ])('%j', (written, shown) => {
    expect(viewsOf(view(written), resultOf(BODY), true).shown().body).toBe(shown);
  });

  it('redacts an error, and does not trim it', () => {
    const views = viewsOf(
      view({ keep: ['id'], redact: ['key'] }),
      resultOf({ error: 'no', key: 'k' }),
      false,
    );
    expect(views.shown().body).toBe('{"error":"no","key":"[redacted]"}');
  });

  it.each([
    [true, { encoding: 'text', body: 'CANARY' }],
    [true, resultOf('{"key":"CANARY","key":2}')],
    [true, resultOf(`${'['.repeat(99)}"CANARY"${']'.repeat(99)}`)],
    [false, { encoding: 'text', body: '<Key>CANARY</Key>' }],
  ])('withholds a body that it cannot read (%#)', (isSuccess, result) => {
    const views = viewsOf(view({ redact: ['key'] }), result, isSuccess);
    expect(views.shown().body).toMatch(/withheld/);
    expect(JSON.stringify([views.shown(), views.judged(), views.read()])).not.toContain('CANARY');
  });

  it('passes an error page that names no redacted field', () => {
    const page = { encoding: 'text', body: 'bay 4 is locked' };
    expect(viewsOf(view({ redact: ['key'] }), page, false).shown()).toEqual(page);
  });

  it('redacts a name at any depth, and changes nothing else', () => {
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 4 },
        fc.integer(),
        fc.array(tie('value'), { maxLength: 3 }),
        fc.dictionary(fc.constantFrom('a', 'b', 'key', '*'), tie('value')),
      ),
    }));
    const property = fc.property(value, (body) => {
      const views = viewsOf(view({ redact: ['**.key'] }), resultOf(body), true);
      const expected = (put) => JSON.stringify(body, (name, member) => (name === 'key' ? put : member));
      expect([views.shown().body, views.read().body]).toEqual([expected('[redacted]'), expected(undefined)]);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

describe('the output check', () => {
  const text = { type: 'string' };
  const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
  const answer = (schema) => ({ content: { 'application/json': { schema } } });
  const schemas = {
    Case: {
      type: 'object',
      required: ['id', 'password'],
      properties: {
        id: { ...text, readOnly: true, pattern: '^(a+)+$' },
        password: { ...text, writeOnly: true },
        closed_on: { ...text, nullable: true },
        opened_on: text,
        count: { type: 'integer' },
        parent: { oneOf: [text, ref('Case'), ref('Case')] },
        notes: { type: 'object', additionalProperties: { type: 'array', items: text } },
        lost: { type: 'array', items: ref('Nowhere') },
      },
    },
    Fork: {
      anyOf: ['a', 'b'].map((name) => ({
        properties: { next: ref('Fork') },
        required: ['next'],
        title: name,
      })),
    },
  };
  const responses = { 200: answer(ref('Case')), 201: answer(ref('Fork')), 202: {}, '2XX': answer(text) };
  const document = {
    openapi: '3.0.3',
    paths: { '/case': { get: { operationId: 'getCase', responses } } },
    components: { schemas },
  };
  const spec = importSpec(JSON.stringify(document), 'spec.json');
  const check = (body, status = 200) => mismatchOf(spec.tools[0], spec, { status, result: resultOf(body) });

  it.each([
    [{ id: 'x', closed_on: null }, undefined],
    [{ id: 'x', opened_on: null }, 'body.opened_on must be string'],
    ['{"id":"x","count":4611686018427387905,"extra":1,"lost":[1]}', undefined],
    [{}, "body must have required property 'id'"],
    [{ id: 'x', parent: { id: 'y', parent: 'z' } }, undefined],
    [{ id: 'x', parent: { id: 'y', parent: { id: 5 } } }, 'body.parent.parent.id must be string'],
    [{ id: 'x', notes: { 'ann@example.com': ['a', 7] } }, 'body.notes.*.* must be string'],
  ])('of %j', (body, mismatch) => {
    expect(check(body)).toBe(mismatch);
  });

  it("takes a status's own schema, then its range's", () => {
    expect([check(5, 202), check(5, 203), check('"a"', 203)]).toEqual([
      undefined,
      'body must be string',
      undefined,
    ]);
  });

  it('notes a body that is missing or is not JSON', () => {
    const of = (status, result) => mismatchOf(spec.tools[0], spec, { status, result });
    expect([of(200), of(200, { encoding: 'text', body: 'ok' }), of(202), of(204)]).toEqual([
      'body is empty',
      'body is not JSON',
      undefined,
      undefined,
    ]);
  });

  it('gives up on a body that would take for ever, and checks the next', () => {
    const nested = (depth) => `${'{"next":'.repeat(depth)}{}${'}'.repeat(depth)}`;
    expect(check(nested(60), 201)).toBeUndefined();
    expect(check(nested(1), 201)).toBe("body.next must have required property 'next'");
  });
});

it.each([
  [{ data: { a: 1 } }, undefined],
  [{ data: { a: 1 }, errors: [] }, undefined],
  [{ data: { a: 1 }, errors: null }, undefined],
  [{ errors: [{ message: 'no such field' }] }, false],
  [{ data: null, errors: [{}] }, true],
  [{ data: { a: null }, errors: [{}] }, true],
  [{ message: 'maintenance' }, true],
])('says whether the GraphQL answer %j is a fault, and may have run', (body, mayHaveRun) => {
  expect(graphqlFaultOf(resultOf(body))?.mayHaveRun).toBe(mayHaveRun);
});
