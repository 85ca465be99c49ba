import fc from 'fast-check';
import { approximate, JsonError, parseJson, stableJson, stringifyJson } from './index.js';

const seeded = { seed: 1, numRuns: 300 };

test('any JSON value comes back as JSON.stringify writes it', () => {
  fc.assert(
    fc.property(fc.json({ maxDepth: 5 }), (text) => {
      expect(stringifyJson(parseJson(text))).toBe(text);
      expect(JSON.stringify(approximate(parseJson(text)))).toBe(text);
    }),
    seeded,
  );
});

test('any number keeps its digits', () => {
  fc.assert(
    fc.property(fc.stringMatching(/^-?(0|[1-9]\d{0,30})(\.\d{1,30})?([eE][+-]?\d{1,3})?$/), (number) => {
      expect(stringifyJson(parseJson(`[${number}]`))).toBe(`[${number}]`);
    }),
    seeded,
  );
});

test.each([
  '{"__proto__":{"amount":1}}',
  '{"a":{"isLosslessNumber":true,"value":"1,\\"b\\":2"}}',
  '{"toJSON":1,"text":"x"}',
])('%s stays data', (text) => {
  expect(stringifyJson(parseJson(text))).toBe(text);
});

test('a key given twice with different values is refused', () => {
  expect(() => parseJson('{"amount":1,"amount":9999}')).toThrow(/Duplicate key 'amount'/);
});

test.each(['', '{', '.5', '[1,]', '01', 'e5', '-', '1.', '{"a":1}x'])('%j is refused', (text) => {
  expect(() => parseJson(text)).toThrow(JsonError);
});

test('depth is bounded, and brackets in strings do not count', () => {
  expect(parseJson('['.repeat(64) + ']'.repeat(64))).toHaveLength(1);
  expect(() => parseJson('['.repeat(65) + ']'.repeat(65))).toThrow('nested more than 64 levels deep');
  expect(parseJson(`"\\"${'['.repeat(100)}"`)).toHaveLength(101);
});

test('the stable form ignores the order of keys', () => {
  expect(stableJson(parseJson('{"b":{"y":1,"x":2},"a":[]}'))).toBe('{"a":[],"b":{"x":2,"y":1}}');
});
