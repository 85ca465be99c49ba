import fc from 'fast-check';
import { formatUsd } from '#libs/contracts';
import { exactUsd, percentOf, shareOf, usd } from './amounts.js';

const amount = fc.maxSafeNat();
const SEEDED = { seed: 10 };

it('gives the exact amount as the command line does', () => {
  const same = (microUsd) => expect(exactUsd(microUsd).replaceAll(',', '')).toBe(`$${formatUsd(microUsd)}`);
  fc.assert(fc.property(amount, same), SEEDED);
});

it('rounds to cents, except where that would hide a charge', () => {
  expect([0, 1, 1830, 99_999, 100_000, 1_234_567_890].map(usd)).toEqual([
    '$0.00',
    '$0.000001',
    '$0.00183',
    '$0.099999',
    '$0.10',
    '$1,234.57',
  ]);
});

it('calls a budget spent only once it is', () => {
  const honest = (spent, budget) => expect(percentOf(spent, budget) >= 100).toBe(spent >= budget);
  fc.assert(fc.property(amount, amount, honest), {
    ...SEEDED,
    examples: [
      [0, 0],
      [2 ** 53 - 2, 2 ** 53 - 1],
    ],
  });
  expect([shareOf(0, 500), shareOf(1, 500), shareOf(499, 500), shareOf(600, 500)]).toEqual([
    '0%',
    '<1%',
    '99%',
    '120%',
  ]);
});
