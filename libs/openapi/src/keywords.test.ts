import { plainKeywordsOf } from './keywords.js';

it('keeps a bound that is written in quotes, and leaves out one that is no number', () => {
  const quoted = { minimum: '-1.5', exclusiveMaximum: '100', multipleOf: '5', maxLength: '20' };
  expect(plainKeywordsOf(quoted)).toEqual({
    minimum: -1.5,
    exclusiveMaximum: 100,
    multipleOf: 5,
    maxLength: 20,
  });
  expect(plainKeywordsOf({ minimum: '', maximum: 'n/a', maxLength: '1.5', multipleOf: '0' })).toEqual({});
});
