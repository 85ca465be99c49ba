import fc from 'fast-check';
import { boundsOf } from './model-request.js';
import { costOf, formatUsd, microUsdOf, NO_TOKENS, priceOf, worstCaseOf } from './money.js';

const SEEDED = { seed: 5, numRuns: 300 };
const kinds = (max: number) => {
  const count = fc.integer({ min: 0, max });
  return fc.record({
    input: count,
    cacheRead: count,
    cacheWrite: count,
    cacheWriteLong: count,
    output: count,
  });
};

describe('an amount in USD', () => {
  it.each([
    [2.5, 2_500_000],
    [0.01875, 18_750],
    [1.005, 1_005_000],
    [0.000001, 1],
    ['1e-6', 1],
    ['3.1250000', 3_125_000],
    ['.5', 500_000],
    [0, 0],
  ])('%p is %d micro-USD', (usd, microUsd) => expect(microUsdOf(usd)).toBe(microUsd));

  it.each([-1, NaN, Infinity, 1e-7, 0.1 + 0.2, 1e10, '', '.', '1,5', '$3', '1e999'])(
    '%p is refused',
    (usd) => {
      expect(() => microUsdOf(usd)).toThrow(/^must /);
    },
  );

  it('reads back as it was written', () => {
    expect([1830, 50_000_000, 0].map(formatUsd)).toEqual(['0.00183', '50.00', '0.00']);
    fc.assert(
      fc.property(fc.maxSafeNat(), (microUsd) => microUsdOf(formatUsd(microUsd)) === microUsd),
      SEEDED,
    );
  });
});

describe('cost', () => {
  it('prices cached input at its own rate', () => {
    const price = priceOf({ input: 3, cache_read: 0.3, output: 15 });
    expect(costOf({ ...NO_TOKENS, input: 10, cacheRead: 5000, output: 20 }, price)).toBe(1830);
  });

  it('takes no missing rate to be free', () => {
    expect(Object.values(priceOf({ input: 2 }))).toEqual(Array(5).fill(2_000_000));
    expect(priceOf({ input: 2, cache_write: 3 }).cacheWriteLong).toBe(3_000_000);
  });

  it.each([
    [0.25, 0.25, 1],
    [0.5, 0.5, 1],
    [0.25, 0.249999, 0],
    [1.25, 1.25, 3],
  ])('rounds %d + %d half up, once', (input, output, cost) => {
    expect(costOf({ ...NO_TOKENS, input: 1, output: 1 }, priceOf({ input, output }))).toBe(cost);
  });

  it('stays exact where a double would not', () => {
    const price = priceOf({ input: '999.999999' });
    expect(costOf({ ...NO_TOKENS, input: 1_000_000_500_001 }, price)).toBe(1_000_000_499_000_999);
  });
});

describe('the worst case', () => {
  const size = { inputTokensMax: 1000, choices: 3, unsized: [] };

  it('is the input at its dearest rate, and the cap for every choice', () => {
    const price = priceOf({ input: 2.5, output: 10, cache_read: 1.25, cache_write: 3.125 });
    expect(worstCaseOf(boundsOf({ ...size, outputTokensMax: 100 }, 4096), price)).toBe(3125 + 3000);
    expect(boundsOf(size, 4096).outputTokens).toBe(3 * 4096);
    expect(boundsOf({ ...size, outputTokensMax: 0 }, 4096).outputTokens).toBe(0);
  });

  it('adds a ceiling for each occurrence, and names what has none', () => {
    const unsized = [
      { cause: 'media', field: 'a', count: 2 },
      { cause: 'provider_tools', field: 'b', count: 1 },
      { cause: 'background', field: 'c', count: 1 },
    ] as const;
    const ceilings = { media: { inputTokens: 5000 }, provider_tools: { outputTokens: 10, feeMicroUsd: 70 } };
    const bounds = boundsOf({ ...size, unsized: [...unsized] }, 100, ceilings);
    expect(bounds).toEqual({
      inputTokens: 11_000,
      outputTokens: 330,
      feeMicroUsd: 70,
      uncovered: [unsized[2]],
    });
    expect(worstCaseOf(bounds, priceOf({ input: 1 }))).toBe(11_400);
  });

  it('is never below the cost of usage within the bounds', () => {
    const property = fc.property(kinds(1e6), kinds(1e9), (usage, price) => {
      const inputTokens = usage.input + usage.cacheRead + usage.cacheWrite + usage.cacheWriteLong;
      return (
        worstCaseOf({ inputTokens, outputTokens: usage.output, feeMicroUsd: 0 }, price) >=
        costOf(usage, price)
      );
    });
    fc.assert(property, SEEDED);
  });

  it('stays a safe integer however much is asked for', () => {
    const bounds = boundsOf({ ...size, outputTokensMax: 2 ** 31, choices: 128 }, 1);
    expect(worstCaseOf(bounds, priceOf({ input: 1e9 }))).toBe(Number.MAX_SAFE_INTEGER);
  });
});
