import { Ajv2020 } from 'ajv/dist/2020.js';
import fc from 'fast-check';
import { argumentProblems } from '#libs/arguments';
import { abridged } from './index.js';

const lengthOf = (schema) => JSON.stringify(schema).length;
const fits = (inputSchema, args) => argumentProblems({ inputSchema }, args).length === 0;
const objectOf = (count, member) => ({
  type: 'object',
  properties: Object.fromEntries(Array.from({ length: count }, (_, at) => [`p${at}`, member(at)])),
});
const taking = (body, $defs?) => ({ type: 'object', properties: { body }, ...($defs && { $defs }) });

test('a schema that fits is left alone', () => {
  const schema = taking({ type: 'string' });
  expect(abridged(schema, 1000, 'Short.')).toBe(schema);
});

test('words go before any constraint does', () => {
  const member = () => ({ maximum: 5, description: `The first sentence. ${'More. '.repeat(50)}` });
  const short = abridged(taking(objectOf(20, member)), 2000, 'Short.');
  expect(short.description).toBe('Short.');
  expect(short.properties.body.properties.p19).toEqual({ maximum: 5, description: 'The first sentence.' });
});

test('small arguments stay whole, and a large one keeps its type, its tags and the names in it', () => {
  const method = (at) => {
    const { properties } = objectOf(30, () => ({ type: 'string' }));
    return { type: 'object', required: ['kind'], properties: { kind: { enum: [`k${at}`] }, ...properties } };
  };
  const amount = { type: 'object', properties: { value: { type: 'integer', minimum: 1 } } };
  const body = { type: 'object', properties: { method: { oneOf: [0, 1, 2, 3].map(method) }, amount } };
  const { properties } = abridged(taking(body), 1600, 'Short.').properties.body;
  expect(properties.amount).toEqual(amount);
  expect(properties.method.anyOf[3]).toEqual({
    type: 'object',
    description: expect.stringMatching(/^\(abridged\) p0, p1, /),
    properties: { kind: { const: 'k3' } },
    required: ['kind'],
  });
});

test('any schema comes out valid and within the bound, and accepts all that it did', () => {
  const keys = fc.constantFrom('a', 'b', 'c');
  const leaves = [true, { type: 'string' }, { enum: ['x'] }, { minimum: 1 }, { required: ['a'] }];
  const { schema } = fc.letrec((tie) => ({
    member: fc.oneof(tie('schema'), fc.constant({ $ref: '#/$defs/A' }), fc.constant(false)),
    schema: fc.oneof(
      { maxDepth: 4, depthSize: 'large' },
      fc.constantFrom(...leaves),
      fc.record(
        {
          properties: fc.dictionary(keys, tie('member'), { minKeys: 2 }),
          additionalProperties: tie('member'),
        },
        { requiredKeys: ['properties'] },
      ),
      fc.record({ oneOf: fc.array(tie('schema'), { minLength: 2, maxLength: 3 }) }),
      fc.record({ allOf: fc.tuple(tie('schema')), unevaluatedProperties: fc.constant(false) }),
      fc.record({ not: tie('schema') }),
      fc.record({ if: tie('schema'), then: tie('schema'), else: tie('schema') }),
    ),
  }));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 3 }, fc.constantFrom('x', 'y', 0, 2), fc.dictionary(keys, tie('value'))),
  }));
  const metaSchema = new Ajv2020();
  let compared = 0;
  fc.assert(
    fc.property(schema, schema, fc.array(value, { minLength: 10 }), (body, A, values) => {
      const whole = JSON.parse(JSON.stringify(taking(body, { A: { allOf: [A] } })));
      const short = abridged(whole, 400, 'Short.');
      if (short === whole) return;
      expect(lengthOf(short)).toBeLessThanOrEqual(400);
      expect(metaSchema.validateSchema(short)).toBe(true);
      const accepted = values.filter((each) => fits(whole, { body: each }));
      compared += accepted.length;
      expect(accepted.filter((each) => !fits(short, { body: each }))).toEqual([]);
    }),
    { seed: 1, numRuns: 200 },
  );
  expect(compared).toBeGreaterThan(300);
});
