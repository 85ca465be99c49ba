import { Outcome, Trust, Verification } from '#libs/contracts';
import { foldReceipt } from '#libs/evidence';
import { standingOf, TRUST_MEANS, wentUnanswered } from './standing.js';

const ALL = Outcome.options.flatMap((outcome) =>
  Verification.options.map((verification) => ({ outcome, verification, checkUntil: '2027-01-01T00:00:00Z' })),
);

it('gives green to a verified receipt and to no other', () => {
  expect(ALL.filter((each) => standingOf(each).tone === 'verified')).toEqual(
    ALL.filter(({ verification }) => verification === 'verified'),
  );
});

it('makes whatever is contradicted or still unknown stand out', () => {
  expect(ALL.filter((each) => standingOf(each).urgent)).toEqual(
    ALL.filter(
      ({ outcome, verification }) =>
        verification === 'contradicted' || (outcome === 'unknown' && verification !== 'verified'),
    ),
  );
});

describe('whether an answer came', () => {
  const lost = { outcome: 'unknown', errorCode: 'outcome_unknown' };
  const webhook = (finding) => ({ kind: 'evidence', source: 'webhook', trust: 'vendor_signed', finding });
  const resolved = (outcome) => ({ kind: 'resolution', outcome });

  it.each([
    [true, lost, []],
    [true, lost, [webhook('confirms')]],
    [true, lost, [webhook('contradicts')]],
    [true, { ...lost, vendorStatus: 502 }, [resolved('succeeded')]],
    [true, { ...lost, vendorStatus: 502 }, [resolved('failed')]],
    [false, lost, [resolved('failed'), { kind: 'late_answer', outcome: 'succeeded', vendorStatus: 200 }]],
    [false, { outcome: 'succeeded', vendorStatus: 201 }, [webhook('confirms')]],
    [false, { outcome: 'succeeded', tier: 'federated' }, [webhook('contradicts')]],
    [false, { outcome: 'failed', errorCode: 'vendor_error', vendorStatus: 400 }, []],
  ])('is unanswered: %s, for %j and then %j', (expected, ending, later) => {
    const entries = [{ kind: 'outcome', ...ending }, ...later].map((entry, position) => ({
      entry,
      position,
    }));
    expect(wentUnanswered(foldReceipt(entries))).toBe(expected);
  });
});

it('ranks trust as the gateway does', () => {
  expect(Object.keys(TRUST_MEANS)).toEqual(Trust.options);
});
