import fc from 'fast-check';
import { JsonError, stringifyJson } from '#libs/json';
import { Document } from './document.js';

const SEEDED = { seed: 9, numRuns: 400 };
const objects = fc.dictionary(fc.string({ unit: 'binary' }), fc.jsonValue({ stringUnit: 'binary' }), {
  minKeys: 1,
});
const texts = fc.tuple(objects, fc.nat(2)).map(([value, indent]) => JSON.stringify(value, null, indent));
const reread = (text: string) => JSON.parse(stringifyJson(new Document(text).root));

it('reads what JSON.parse reads', () => {
  fc.assert(
    fc.property(texts, (text) => void expect(reread(text)).toEqual(JSON.parse(text))),
    SEEDED,
  );
});

it('agrees with JSON.parse about damaged text', () => {
  const damage = fc.constantFrom(...'"\\{}[],:0-e. \n\u0001u', '');
  const property = fc.property(texts, fc.nat(), fc.nat(1), damage, (whole, place, cut, char) => {
    const at = place % whole.length;
    const text = whole.slice(0, at) + char + whole.slice(at + cut);
    let expected;
    try {
      expected = JSON.parse(text);
    } catch {
      return void expect(() => new Document(text)).toThrow(JsonError);
    }
    try {
      expect(reread(text)).toEqual(expected);
    } catch (error) {
      expect(error.message).toMatch(/is given twice$/);
    }
  });
  fc.assert(property, { ...SEEDED, numRuns: 1500 });
});

it('changes the named members and no others', () => {
  const property = fc.property(texts, fc.nat(), fc.string(), (text, pick, value) => {
    const keys = Object.keys(JSON.parse(text));
    const changes = { [keys[pick % keys.length]]: value, added: [1], too: true };
    expect(JSON.parse(new Document(text).with(changes))).toEqual({ ...JSON.parse(text), ...changes });
  });
  fc.assert(property, SEEDED);
});

it('takes __proto__ for a key like any other', () => {
  const { root } = new Document('{"__proto__":{"model":"x"}}');
  expect([root.model, Object.keys(root)]).toEqual([undefined, ['__proto__']]);
});

it.each([
  ['levels deep', `{"a":${'['.repeat(100_000)}`],
  ['values', `{"a":[${'0,'.repeat(500_000)}0]}`],
])('refuses too many %s', (fault, text) => expect(() => new Document(text)).toThrow(fault));
