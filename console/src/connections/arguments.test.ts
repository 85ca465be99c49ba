import { blankArgumentsOf, requestOf } from './arguments.js';

const needing = (properties) => ({ type: 'object', properties, required: Object.keys(properties) });

it('starts from what a tool requires', () => {
  const body = needing({
    amount: { type: ['null', 'integer'] },
    reason: { enum: ['fraud', 'duplicate'] },
    payer: { $ref: '#/$defs/a~1b' },
    note: { anyOf: [{ type: 'string' }, { type: 'null' }] },
  });
  const schema = {
    properties: { body, query: needing({ expand: { type: 'array' } }) },
    required: ['body'],
    $defs: { 'a/b': needing({ known: { type: 'boolean' } }) },
  };
  expect(JSON.parse(blankArgumentsOf(schema))).toEqual({
    body: { amount: 0, reason: 'fraud', payer: { known: false }, note: '' },
  });
});

it('stays short for a schema that refers to itself many times over', () => {
  const selves = Array.from({ length: 50 }, (_, at) => [`part${at}`, { $ref: '#' }]);
  expect(blankArgumentsOf(needing(Object.fromEntries(selves))).length).toBeLessThan(20_000);
});

it('sends arguments as they were typed, and nothing but one object', () => {
  expect(requestOf('a', 't', '\uFEFF{"n": 4611686018427387905}\r\n')).toEqual({
    body: '{"agent":"a","tool":"t","arguments":{"n": 4611686018427387905}}',
  });
  expect(requestOf('a', 't', ' ').body).toContain('"arguments":{}');
  for (const typed of ['[]', 'null', '{', '{},"agent":"b"'])
    expect(requestOf('a', 't', typed)).toEqual({ fault: expect.any(String) });
});
