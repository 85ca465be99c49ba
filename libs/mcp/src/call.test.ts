import { errorBody } from '#libs/contracts';
import { callResultOf } from './call.js';

const result = { encoding: 'json', body: '{"status":"ok"}' };
const textsOf = (verification, reply) =>
  callResultOf({ ...reply, receipt: { id: 'rcpt_1', outcome: 'succeeded', verification } }).content.map(
    ({ text }) => text,
  );

it.each(['pending', 'contradicted'])("says that a receipt is %s, after the vendor's body", (verification) => {
  const caveat = expect.stringMatching(new RegExp(`^Receipt rcpt_1 is ${verification}:.*get_receipt`));
  expect(textsOf(verification, { result })).toEqual([result.body, caveat]);
  expect(textsOf(verification, {})).toEqual(['The vendor sent no body.', caveat]);
  expect(textsOf(verification, { result, error: errorBody('outcome_unknown', 'Lost.') })).toEqual([
    'Lost.',
    result.body,
    caveat,
  ]);
});

it.each(['verified', 'unverified'])('adds nothing for one that is %s', (verification) => {
  expect(textsOf(verification, { result })).toEqual([result.body]);
});
