import { unknownEnding } from './ending.js';

it.each([
  ['native', 'gateway_observed'],
  ['federated', 'untrusted'],
])('gives a lost call of the %s tier the trust %s', (tier, trust) => {
  const permit = { receiptId: 'rcpt_1', decision: { tool: { tier, readOnly: false } } };
  expect(unknownEnding(permit, 'its answer was lost', 1)).toMatchObject({ outcome: 'unknown', trust });
});
