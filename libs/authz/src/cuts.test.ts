import cedar from '@cedar-policy/cedar-wasm/nodejs';
import { jest } from '@jest/globals';
import fc from 'fast-check';
import { FORBID_REFUND, PERMIT_ALL, refundVerdict, snapshotOf } from '../../../test/support/policies.js';

const AMOUNT = 'context.args.body.amount';
const guardedBy = (...conditions) =>
  snapshotOf(PERMIT_ALL, ...conditions.map((each, at) => `@id("g${at}") ${FORBID_REFUND} when { ${each} };`));
const kindOf = (snapshot, amount) => refundVerdict(snapshot, `{"amount":${amount}}`).kind;

afterEach(() => jest.restoreAllMocks());

test.each([
  [[`${AMOUNT} > 50`], 3],
  [[`${AMOUNT} > 50`, `10 == ${AMOUNT}`], 5],
  [[`${AMOUNT} > 50`, `${AMOUNT} * 2 == 7`], 100],
  [[`${AMOUNT} > 50`, `[context.args.body].contains(context.args.body)`], 100],
])('under %j, Cedar is asked about %i of a hundred amounts', (conditions, asked) => {
  const snapshot = guardedBy(...conditions);
  const asking = jest.spyOn(cedar, 'statefulIsAuthorized');
  for (let amount = 0; amount < 100; amount++) kindOf(snapshot, amount);
  expect(asking).toHaveBeenCalledTimes(asked);
});

test('a remembered verdict is the one that the amount itself would get', () => {
  const operators = {
    '<': (a, b) => a < b,
    '<=': (a, b) => a <= b,
    '>': (a, b) => a > b,
    '>=': (a, b) => a >= b,
    '==': (a, b) => a === b,
    '!=': (a, b) => a !== b,
  };
  const number = fc.oneof(fc.integer({ min: -6, max: 6 }), fc.constantFrom(2 ** 53 - 1, 1 - 2 ** 53));
  const comparison = fc
    .tuple(fc.constantFrom(...Object.keys(operators)), number, fc.constantFrom('left', 'right', 'sum'))
    .map(([operator, against, form]) => {
      const compare = operators[operator];
      return {
        left: { text: `${AMOUNT} ${operator} ${against}`, holds: (amount) => compare(amount, against) },
        right: { text: `${against} ${operator} ${AMOUNT}`, holds: (amount) => compare(against, amount) },
        sum: {
          text: `${AMOUNT} + 1 ${operator} ${against}`,
          holds: (amount) => compare(amount + 1, against),
        },
      }[form];
    });
  const guards = fc.array(fc.tuple(comparison, comparison), { minLength: 1, maxLength: 2 });
  const property = fc.property(
    guards,
    fc.array(number, { minLength: 20, maxLength: 20 }),
    (pairs, amounts) => {
      const snapshot = guardedBy(...pairs.map(([one, other]) => `${one.text} && ${other.text}`));
      for (const amount of amounts) {
        const isForbidden = pairs.some((pair) => pair.every(({ holds }) => holds(amount)));
        expect(kindOf(snapshot, amount)).toBe(isForbidden ? 'deny' : 'allow');
      }
    },
  );
  fc.assert(property, { seed: 1, numRuns: 80 });
});
