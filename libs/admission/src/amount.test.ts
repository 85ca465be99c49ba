import fc from 'fast-check';
import { parseJson } from '#libs/json';
import { AMOUNT_MAX, formatAmount, ONE, scaledAmountOf } from './amount.js';
import { periodOf } from './limits.js';
import { keyOf } from './measure.js';

const check = (...parts) => fc.assert(fc.property(...parts), { seed: 1, numRuns: 500 });
const scaled = fc.integer({ min: 0, max: AMOUNT_MAX * ONE });

describe('an amount', () => {
  it('reads back as it is printed, as text, as a number, and with an exponent', () =>
    check(scaled, (units) => {
      const text = formatAmount(units);
      expect(text).toMatch(/^(0|[1-9]\d*)(\.\d{0,3}[1-9])?$/);
      for (const value of [text, parseJson(text), `${units}e-4`, `${units}000E-7`])
        expect(scaledAmountOf(value)).toBe(units);
    }));

  it('is rounded up, so that no number of small calls is free', () =>
    check(scaled, fc.stringMatching(/^\d{0,20}[1-9]$/), (units, tail) => {
      expect(scaledAmountOf(`${units}.${tail}e-4`)).toBe(units + 1);
    }));

  it('is over every limit, and still exact in Lua, however large', () =>
    check(fc.bigInt({ min: BigInt(AMOUNT_MAX) + 1n }), fc.nat(999), (whole, exponent) => {
      const amount = scaledAmountOf(`${whole}e${exponent}`);
      expect([amount > AMOUNT_MAX * ONE, Number.isSafeInteger(amount)]).toEqual([true, true]);
    }));

  it('is never negative, and never anything but a numeral', () =>
    check(fc.oneof(fc.jsonValue(), fc.double(), fc.double().map(String)), (value) => {
      const amount = scaledAmountOf(value);
      if (amount === undefined)
        return expect(typeof value === 'number' && value >= 0 && value < Infinity).toBe(false);
      expect(['number', 'string']).toContain(typeof value);
      expect([Number(value) >= 0, amount >= 0]).toEqual([true, true]);
    }));
});

describe.each([
  ['hour', 13],
  ['day', 10],
  ['month', 7],
])('a period of one %s', (window, sharedLength) => {
  const nameOf = (ms) => new Date(ms).toISOString().slice(0, sharedLength);

  it('is all the moments that the calendar names alike', () =>
    check(fc.integer({ min: 0, max: Date.UTC(2500, 0) }), (now) => {
      const { from, until } = periodOf(window, now);
      expect([from - 1, from, until - 1, until].map((ms) => nameOf(ms) === nameOf(now))).toEqual([
        false,
        true,
        true,
        false,
      ]);
      expect([periodOf(window, until - 1).until, periodOf(window, until).from]).toEqual([until, until]);
    }));
});

describe('a key', () => {
  const key = (json) => keyOf('args.id', { args: { id: parseJson(json) } }, 'It is kept for each');

  it('is the same for every spelling of a whole number, and differs from the next', () =>
    check(fc.bigInt({ min: 0n, max: 2n ** 64n - 2n }), (id) => {
      for (const json of [`${id}.0`, `${id}e0`, `"${id}"`, `"00${id}"`, `" +${id}.00 "`])
        expect(key(json)).toBe(key(`${id}`));
      expect(key(`${id + 1n}`)).not.toBe(key(`${id}`));
    }));

  it.each([
    ['"caf\\u00e9"', '"cafe\\u0301"'],
    ['1.5', '1.50'],
    ['{"a":1,"b":"2"}', '{"b":2,"a":"01"}'],
  ])('is the same for %s and %s', (a, b) => expect(key(a)).toBe(key(b)));

  it.each([
    ['"cus_a"', '"cus_A"'],
    ['"1.1"', '"1.10"'],
    ['["a","b"]', '"a,b"'],
    ['["a","b"]', '["a\\",\\"b"]'],
  ])('differs for %s and %s', (a, b) => expect(key(a)).not.toBe(key(b)));
});
