import fc from 'fast-check';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { parseJson, stringifyJson } from '#libs/json';
import { argumentProblems, schemaProblem } from './index.js';

const seeded = { seed: 1, numRuns: 300 };
const toolOf = (schema, rest = {}) => ({
  inputSchema: { type: 'object', properties: { v: schema }, ...rest },
});
const check = (tool, json) => argumentProblems(tool, parseJson(`{"v":${json}}`));
const problems = (schema, json) => check(toolOf(schema), json);

describe('numbers', () => {
  test.each([
    [{ type: 'integer' }, '4611686018427387905', '4611686018427387905.5'],
    [{ type: 'integer' }, '1.0', '1.0000000000000000001'],
    [{ type: 'integer' }, '1e400', '1e-400'],
    [{ type: 'integer' }, '-0', '15e-1'],
    [{ type: 'number' }, '1.50', '"1.50"'],
    [{ type: 'object' }, '{"text":"1.50"}', '1.50'],
    [{ maximum: 5000 }, '5000.000', '5000.0000000000000001'],
    [{ maximum: 2 ** 53 }, '9007199254740992', '9007199254740993'],
    [{ minimum: 0 }, '-0.0', '-1e-400'],
    [{ exclusiveMinimum: 0 }, '1e-400', '0.00'],
    [{ exclusiveMaximum: 1 }, '0.99999999999999999999', '10E-1'],
    [{ multipleOf: 0.01 }, '19.99', '19.991'],
    [{ multipleOf: 2 }, '9007199254740994', '9007199254740993'],
    [{ enum: [1.5, 'a'] }, '1.50', '1.5000000000000000001'],
    [{ const: { a: [1], b: 0 } }, '{"b":-0,"a":[1.0]}', '{"a":[1.0],"b":0.10}'],
    [{ uniqueItems: true }, '[9007199254740992,9007199254740993,"1",1]', '[{"a":1,"b":2},{"b":2.0,"a":1}]'],
    [{ items: { anyOf: [{ minimum: 7 }, { const: 2 }] } }, '[7.0,2.0]', '[7.0,2.10]'],
    [{ not: { minimum: 3 } }, '2.90', '3.10'],
    [{ contains: { const: 3 } }, '[1.0,3.0]', '[1.0,3.10]'],
  ])('%j takes %s and refuses %s', (schema, good, bad) => {
    expect(problems(schema, good)).toEqual([]);
    expect(problems(schema, bad)).toHaveLength(1);
  });

  test('digits are kept through a reference', () => {
    const tool = toolOf({ items: { $ref: '#/$defs/cap' } }, { $defs: { cap: { maximum: 10 } } });
    expect(check(tool, '[10.0,10.000000000000000001]')).toEqual(['v[1] must be at most 10']);
  });

  test('any decimal is judged as whole-number arithmetic judges it', () => {
    const scale = 10n ** 20n;
    const offsets = fc.oneof(
      fc.bigInt(-3n, 3n),
      fc.bigInt(-9n, 9n).map((whole) => whole * scale),
      fc.bigInt(),
    );
    fc.assert(
      fc.property(fc.integer(), offsets, (limit, offset) => {
        const units = BigInt(limit) * scale + offset;
        const fits = (schema) => problems(schema, `${units}e-20`).length === 0;
        expect(fits({ maximum: limit })).toBe(offset <= 0n);
        expect(fits({ exclusiveMinimum: limit })).toBe(offset > 0n);
        expect(fits({ const: limit })).toBe(offset === 0n);
        expect(fits({ type: 'integer' })).toBe(units % scale === 0n);
        expect(fits({ multipleOf: 3 })).toBe(units % (3n * scale) === 0n);
      }),
      { ...seeded, numRuns: 100 },
    );
  });
});

describe('what is checked is what was given', () => {
  test('nothing is coerced, defaulted or removed', () => {
    const tool = toolOf({ properties: { n: { type: 'integer' }, d: { default: 1 } } });
    for (const text of ['{"v":{"n":1.0,"more":[1.50]}}', '{"v":{"n":"1"}}']) {
      const args = parseJson(text);
      expect(argumentProblems(tool, args)).toHaveLength(text.includes('"1"') ? 1 : 0);
      expect(stringifyJson(args)).toBe(text);
    }
  });

  test('inherited names are not members, and __proto__ is one', () => {
    expect(problems({ required: ['constructor'] }, '{}')).toEqual(['v.constructor is required']);
    expect(problems({ properties: { toString: { type: 'string' } } }, '{}')).toEqual([]);
    expect(problems({ required: ['a'] }, '{"__proto__":{"a":1.0}}')).toEqual(['v.a is required']);
    expect(problems({ additionalProperties: { maximum: 1 } }, '{"__proto__":2.0}')).toEqual([
      'v.__proto__ must be at most 1',
    ]);
  });

  test('on plain numbers, the verdict is that of an unaltered Ajv, and a refusal always has words', () => {
    const name = fc.constantFrom('a', 'b');
    const { value, schema } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 2 },
        fc.constantFrom(null, true, 0, 1, 2, 0.5, '', 'a', '1'),
        fc.array(tie('value'), { maxLength: 3 }),
        fc.dictionary(name, tie('value'), { noNullPrototype: true }),
      ),
      schema: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom(true, false, {}, { uniqueItems: true }, { minimum: 1 }, { multipleOf: 2 }),
        fc.record({ type: fc.constantFrom('integer', 'string', 'array', 'object') }),
        fc.record({ enum: fc.array(tie('value'), { minLength: 1, maxLength: 3 }) }),
        fc.record({ properties: fc.dictionary(name, tie('schema')), required: fc.uniqueArray(name) }),
        ...['items', 'not', 'propertyNames'].map((keyword) => fc.record({ [keyword]: tie('schema') })),
        fc.record({ if: tie('schema'), then: tie('schema') }),
        ...['anyOf', 'oneOf', 'allOf'].map((keyword) =>
          fc.record({ [keyword]: fc.array(tie('schema'), { minLength: 1, maxLength: 3 }) }),
        ),
      ),
    }));
    const plain = new Ajv2020({ strict: false, validateSchema: false });
    fc.assert(
      fc.property(schema, fc.array(value, { minLength: 5 }), (generated, values) => {
        const tool = toolOf(JSON.parse(JSON.stringify(generated)));
        for (const v of values) {
          const found = argumentProblems(tool, { v });
          expect(found.length === 0).toBe(plain.validate(tool.inputSchema, { v }));
          expect(found.join()).not.toMatch(/undefined|must be (,|$)/);
        }
      }),
      seeded,
    );
  });
});

describe('messages', () => {
  const tagged = (type, member) => ({
    type: 'object',
    properties: { type: { const: type }, [member]: { type: 'string' } },
    required: ['type', member],
  });
  const payment = { oneOf: [tagged('card', 'number'), tagged('bank', 'iban')] };

  test.each([
    [{ type: 'integer' }, '"5"', 'v must be an integer, not a string'],
    [{ type: 'integer' }, '1.50', 'v must be an integer, not a fraction'],
    [{ type: ['string', 'null'] }, '[]', 'v must be a string or null, not an array'],
    [{ type: 'string', enum: ['s', 'm'] }, '1', 'v must be one of "s", "m"'],
    [{ minItems: 1 }, '[]', 'v must have at least 1 item'],
    [{ pattern: '^ch_' }, '"x"', 'v must match the pattern ^ch_'],
    [{ items: { required: ['a/b c'] } }, '[{}]', 'v[0]["a/b c"] is required'],
    [
      { properties: { a: {} }, additionalProperties: false },
      '{"b":1}',
      'v.b is not accepted (the names here are "a")',
    ],
    [{ propertyNames: { maxLength: 1 } }, '{"ab":1}', 'v.ab has a name that is not accepted'],
    [{ if: { required: ['a'] }, then: { required: ['b'] } }, '{"a":1}', 'v.b is required'],
    [{ anyOf: [{ type: 'integer' }, { enum: [''] }] }, 'true', 'v must be an integer or "", not a boolean'],
    [{ oneOf: [{ const: 1 }, { const: 2 }] }, '3', 'v must be one of 1, 2'],
    [{ anyOf: [{ type: 'null' }, payment] }, '{"type":"bank"}', 'v.iban is required'],
    [payment, '{"type":"cash"}', 'v.type must be one of "card", "bank"'],
    [
      { anyOf: [{ required: ['a'] }, { required: ['b'] }] },
      '{}',
      'v fits none of its forms (v.a is required, or v.b is required)',
    ],
    [
      { oneOf: [{ minimum: 0 }, { maximum: 9 }] },
      '5',
      'v fits more than one of its forms, and must fit exactly one',
    ],
  ])('%j and %s', (schema, json, message) => {
    expect(problems(schema, json)).toEqual([message]);
  });

  test('an argument outside its group is shown the way', () => {
    const body = { properties: { amount: {} }, required: ['amount'] };
    const inputSchema = { properties: { body }, required: ['body'], additionalProperties: false };
    expect(argumentProblems({ inputSchema }, { amount: 1 })).toEqual([
      'body is required, with "amount"',
      'amount is not accepted here (put it inside "body")',
    ]);
  });

  test('they are few and short, and repeat no value and no control character', () => {
    const entries = Array.from({ length: 500 }, (_, at) => [
      `${at}\u001b\u009b${'k'.repeat(999)}`,
      'private',
    ]);
    const found = problems(
      { additionalProperties: { type: 'integer' } },
      JSON.stringify(Object.fromEntries(entries)),
    );
    expect(found).toHaveLength(9);
    expect(found[8]).toBe('and 492 more');
    expect(found.join().length).toBeLessThan(2000);
    expect(found.join()).not.toMatch(/private|\p{Cc}/u);
  });
});

describe('bounded work', () => {
  const tooSlow = [expect.stringContaining('take too long to check')];
  const trap = JSON.stringify(`${'a'.repeat(64)}!`);

  test('a pattern that backtracks for ever is stopped, and the tool still works', () => {
    const tool = toolOf({ pattern: '^(a+)+$' });
    expect(check(tool, trap)).toEqual(tooSlow);
    expect(check(tool, '"aaa"')).toEqual([]);
    expect(problems({ not: { patternProperties: { '^(a+)+$': false } } }, `{${trap}:1}`)).toEqual(tooSlow);
  });

  test('a schema whose work doubles at each level is stopped', () => {
    const branch = { type: 'array', items: { $ref: '#/properties/v' } };
    expect(problems({ anyOf: [branch, branch] }, `${'['.repeat(60)}1${']'.repeat(60)}`)).toEqual(tooSlow);
  });

  test('a schema that only refers to itself refuses', () => {
    expect(check({ inputSchema: { allOf: [{ $ref: '#' }] } }, '1')).toEqual(tooSlow);
  });

  test('where listing every fault is too slow, the first is given', () => {
    const schema = { properties: { a: { type: 'integer' }, b: { pattern: '^(a+)+$' } } };
    expect(problems(schema, `{"a":"","b":${trap}}`)).toEqual(['v.a must be an integer, not a string']);
  });

  test('large arguments pass', () => {
    const items = Array.from({ length: 20_000 }, (_, id) => ({ id }));
    expect(argumentProblems(toolOf({ uniqueItems: true }), { v: items })).toEqual([]);
    expect(argumentProblems(toolOf({ minLength: 1, pattern: '^x+$' }), { v: 'x'.repeat(4e6) })).toEqual([]);
  });

  test.each([
    [`[${'0,'.repeat(200_000)}0]`, 'more than 200000 values'],
    ['1e999999999', 'an exponent past 400'],
    ['9'.repeat(1e6), 'more than 400 characters'],
  ])('input past a limit is refused (%#)', (json, cause) => {
    expect(problems({ multipleOf: 7 }, json)).toEqual([expect.stringContaining(cause)]);
  });
});

describe('schemas', () => {
  test.each([{ $ref: 'https://example.com/schema' }, { pattern: '(' }, { type: 'text' }, { maximum: '5' }])(
    '%j refuses every call',
    (schema) => {
      const tool = toolOf(schema);
      expect(schemaProblem(tool.inputSchema)).toMatch(/^input schema cannot be compiled: ./);
      expect(argumentProblems(tool, {})).toEqual([expect.stringMatching(/^no arguments can be accepted/)]);
    },
  );

  test('draft-07 is read as draft-07', () => {
    const tool = toolOf({ items: [{ maximum: 1 }] }, { $schema: 'http://json-schema.org/draft-07/schema#' });
    expect(check(tool, '[1.0,2]')).toEqual([]);
    expect(check(tool, '[2.0]')).toEqual(['v[0] must be at most 1']);
  });

  test('$async does not switch the check off', () => {
    expect(check(toolOf({ type: 'string' }, { $async: true }), '1')).toHaveLength(1);
  });

  test('two tools may share an $id', () => {
    const [text, flag] = ['string', 'boolean'].map((type) => toolOf({ type }, { $id: 'urn:example:same' }));
    expect([check(text, '"a"'), check(flag, 'true')]).toEqual([[], []]);
  });

  test('a schema is compiled once', () => {
    const tool = toolOf({ type: 'string' });
    expect(check(tool, '"a"')).toEqual([]);
    tool.inputSchema.properties.v.type = 'null';
    expect(check(tool, '"a"')).toEqual([]);
  });
});
