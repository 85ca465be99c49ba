import { jest } from '@jest/globals';
import fc from 'fast-check';
import { idSchema, isId, Name, newId } from './index.js';

const HEX = '0123456789abcdef'.repeat(2);
const verdicts = (prefix, text) => [isId(prefix, text), idSchema(prefix).safeParse(text).success];

it('an id passes as its own kind and as no other', () => {
  const prefixes = ['rcpt', 'key', 'req', 'att', 'chg', 'rep'];
  for (const made of prefixes)
    for (const read of prefixes) expect(verdicts(read, newId(made))).toEqual([made === read, made === read]);
});

it.each([HEX, 'rcpt_', `rcpt_${HEX}0`, `rcpt_${HEX}\n`, ` rcpt_${HEX}`, `rcpt_${HEX.toUpperCase()}`])(
  '%j is no id',
  (text) => expect(verdicts('rcpt', text)).toEqual([false, false]),
);

it('ids differ within a millisecond, and sort by time', () => {
  const now = jest.spyOn(Date, 'now');
  const idAt = (time) => (now.mockReturnValue(time), newId('rcpt'));
  expect(new Set(Array.from({ length: 1000 }, () => idAt(1))).size).toBe(1000);
  const time = fc.integer({ min: 0, max: 2 ** 47 });
  fc.assert(
    fc.property(time, time, (start, gap) => idAt(start) < idAt(start + 1 + Math.floor(gap / 2))),
    { seed: 1 },
  );
  now.mockRestore();
});

it.each(['', 'a:b', '{a}', 'a.b', 'a b', 'a\n', 'A', 'a'.repeat(65)])('%j is no name', (text) => {
  expect(Name.safeParse(text).success).toBe(false);
});
