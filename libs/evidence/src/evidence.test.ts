import fc from 'fast-check';
import { Tier, Trust } from '#libs/contracts';
import { foldReceipt, weigh, weightOf } from './index.js';

const SEEDED = { seed: 20_261_225, numRuns: 500 };
const rank = (trust) => Trust.options.indexOf(trust);
const timeOf = (second) => new Date(second * 1000).toISOString();
const sources = fc.constantFrom('response', 'readback', 'lookup', 'webhook');
const findings = fc.constantFrom('confirms', 'contradicts', 'inconclusive');

const head = { format: 1, workspace: 'acme', receiptId: 'rcpt_1' };
const outcome = (outcome, more = {}) => ({
  ...head,
  kind: 'outcome',
  outcome,
  trust: 'gateway_observed',
  ...more,
});
const evidence = (source, finding, second, tier = 'native', trustsWorker = false) => {
  const weight = weightOf(tier, source, trustsWorker);
  const at = second === null ? undefined : timeOf(second);
  const times =
    source === 'webhook' ? { observedAt: timeOf(99), occurredAt: at } : { observedAt: at ?? timeOf(0) };
  return {
    ...head,
    kind: 'evidence',
    source,
    finding: weigh(finding, weight),
    trust: weight.trust,
    ...times,
  };
};
const fold = (...entries) => foldReceipt(entries.map((entry, position) => ({ entry, position })));
const standing = ({ outcome, verification, trust }) => ({ outcome, verification, trust });
const said = fc.array(fc.tuple(sources, findings, fc.option(fc.nat(4))), { maxLength: 6 });

describe('the tier table', () => {
  it.each([
    ['native', 'readback', false, 'gateway_observed', true, true],
    ['trusted_worker', 'response', false, 'connector_attested', false, false],
    ['trusted_worker', 'response', true, 'connector_attested', true, false],
    ['federated', 'response', true, 'untrusted', false, false],
    ['federated', 'readback', true, 'broker_attested', false, false],
    ['trusted_worker', 'webhook', false, 'vendor_signed', true, true],
    ['federated', 'webhook', false, 'vendor_signed', false, true],
  ])('%s, %s, worker trusted: %s', (tier, source, trustsWorker, trust, mayVerify, mayContradict) => {
    expect(weightOf(tier, source, trustsWorker)).toEqual({ trust, mayVerify, mayContradict });
  });

  it('lets no run of evidence outrank its source', () => {
    const CEILING = {
      native: 'gateway_observed',
      trusted_worker: 'connector_attested',
      federated: 'broker_attested',
    };
    fc.assert(
      fc.property(fc.constantFrom(...Tier.options), fc.boolean(), said, (tier, trustsWorker, all) => {
        const receipt = fold(
          outcome('succeeded', { trust: 'untrusted' }),
          ...all.map((each) => evidence(...each, tier, trustsWorker)),
        );
        const signed = (finding) => all.some(([source, its]) => source === 'webhook' && its === finding);
        const isSigned = signed('confirms') || signed('contradicts');
        expect(rank(receipt.trust)).toBeLessThanOrEqual(rank(isSigned ? 'vendor_signed' : CEILING[tier]));
        const mayVerify =
          tier === 'native' || (tier === 'trusted_worker' && (trustsWorker || signed('confirms')));
        const mayContradict = tier === 'native' || signed('contradicts');
        const possible = ['unverified', mayVerify && 'verified', mayContradict && 'contradicted'];
        expect(possible).toContain(receipt.verification);
      }),
      SEEDED,
    );
  });
});

describe('the fold', () => {
  it('says the same whatever the order of the entries', () => {
    const others = fc.subarray([
      { ...head, kind: 'intent' },
      { ...head, kind: 'late_answer', outcome: 'failed', trust: 'gateway_observed' },
      { ...head, kind: 'late_answer', outcome: 'succeeded', trust: 'gateway_observed', checkUntil: 'later' },
      { ...head, kind: 'checks_ended', checkUntil: 'soon' },
      { ...head, kind: 'resolution', outcome: 'failed' },
    ]);
    const shuffled = fc
      .tuple(fc.constantFrom('succeeded', 'unknown'), said, others)
      .chain(([ending, all, more]) => {
        const entries = [
          outcome(ending, { checkUntil: 'soon' }),
          ...all.map((each) => evidence(...each)),
          ...more,
        ];
        return fc.tuple(fc.constant(entries), fc.shuffledSubarray(entries, { minLength: entries.length }));
      });
    fc.assert(
      fc.property(
        shuffled,
        ([one, other]) => void expect(standing(fold(...other))).toEqual(standing(fold(...one))),
      ),
      SEEDED,
    );
  });

  it.each([
    [
      'a later failure contradicts',
      ['readback', 'confirms', 1],
      ['webhook', 'contradicts', 2],
      'contradicted',
    ],
    [
      'a later signed success overturns',
      ['readback', 'contradicts', 1],
      ['webhook', 'confirms', 2],
      'verified',
    ],
    ['a weaker source does not', ['webhook', 'contradicts', 1], ['readback', 'confirms', 2], 'contradicted'],
    ['nor a tie', ['webhook', 'contradicts', 1], ['webhook', 'confirms', 1], 'contradicted'],
    ['nor an undated event', ['webhook', 'contradicts', 1], ['webhook', 'confirms', null], 'contradicted'],
  ])('%s', (_name, first, second, verification) => {
    expect(fold(outcome('succeeded'), evidence(...first), evidence(...second)).verification).toBe(
      verification,
    );
  });

  it("puts the vendor's word above an operator's", () => {
    const resolved = [outcome('unknown'), { ...head, kind: 'resolution', outcome: 'failed' }];
    expect(standing(fold(...resolved))).toEqual({
      outcome: 'failed',
      verification: 'unverified',
      trust: 'untrusted',
    });
    expect(standing(fold(...resolved, evidence('webhook', 'confirms', 1)))).toEqual({
      outcome: 'succeeded',
      verification: 'verified',
      trust: 'vendor_signed',
    });
  });

  it('is pending only until the checks of its own ending are over', () => {
    const ended = [
      outcome('unknown', { checkUntil: 'soon' }),
      { ...head, kind: 'checks_ended', checkUntil: 'soon' },
    ];
    expect(fold(ended[0]).verification).toBe('pending');
    expect(fold(...ended).verification).toBe('unverified');
    const late = { ...head, kind: 'late_answer', outcome: 'succeeded', checkUntil: 'later' };
    expect(fold(...ended, late)).toMatchObject({ outcome: 'succeeded', verification: 'pending' });
  });
});
