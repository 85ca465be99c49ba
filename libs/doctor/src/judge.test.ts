import { SERVICES } from '#libs/contracts';
import { ofCopy, ofReplicas, ofStreams, ofWorkspace } from './judge.js';

const troubles = (checks) =>
  checks.flatMap(({ state, about, message }) => (state === 'ok' ? [] : `${state} ${about}: ${message}`));

describe('replicas', () => {
  const all = SERVICES.map((service) => ({
    service,
    host: 'a',
    version: '1.0.0',
    partitions: 2,
    aheadMs: 40,
  }));
  const withPolicy = (odd) => troubles(ofReplicas([...all, { ...all[1], host: 'b', ...odd }], 2));
  const without = (name) =>
    troubles(
      ofReplicas(
        all.filter(({ service }) => service !== name),
        2,
      ),
    );

  test.each([
    [{}, undefined],
    [{ partitions: 1 }, /^fail policy: COUNTERFOIL_PARTITIONS is 1 on b, and 2 on control/],
    [{ partitions: 3 }, /^warn policy: COUNTERFOIL_PARTITIONS is 3 on b/],
    [{ aheadMs: 9000 }, /^warn policy: The clock of b is 9 s ahead of/],
    [{ aheadMs: -9000 }, /^warn policy: The clock of b is 9 s behind/],
    [{ version: '1.1.0' }, /^warn releases: Releases 1.0.0 and 1.1.0/],
  ])('one with %j', (odd, said) => {
    expect(withPolicy(odd)).toEqual(said ? [expect.stringMatching(said)] : []);
  });

  test('a missing service fails, unless it is meter', () => {
    expect([...without('dispatch'), ...without('meter')]).toEqual([
      expect.stringMatching(/^fail dispatch: No replica/),
      expect.stringMatching(/^warn meter: No replica/),
    ]);
  });
});

test.each([
  [{ waitingAgeMs: 100, pendingAgeMs: 50_000 }, undefined],
  [{ waitingAgeMs: 3000 }, /^warn stream permits of p3: 7 messages untaken, the oldest for 3 s.*dispatch/],
  [{ waitingAgeMs: 11_000 }, /^fail stream permits/],
  [{ waitingAgeMs: 11_000, stream: 'usage' }, /^warn stream usage.*meter/],
  [{ pendingAgeMs: 400_000 }, /^warn .*unfinished after 400 s.*dispatch/],
  [{ pendingAgeMs: 29_000, stream: 'outcomes' }, undefined],
  [{ pendingAgeMs: 31_000, stream: 'outcomes' }, /^fail .*uncommitted after 31 s.*receipts/],
  [{ pendingAgeMs: 31_000, waitingAgeMs: 3000, stream: 'settlements' }, /^fail .*uncommitted/],
])('a stream with %j', (odd, said) => {
  const depth = { stream: 'permits', lag: 7, pending: 1, waitingAgeMs: 0, pendingAgeMs: 0, ...odd };
  expect(troubles(ofStreams([{ partition: 3, depths: [depth] }]))).toEqual(
    said ? [expect.stringMatching(said)] : [],
  );
});

test.each([
  [['db', 'db'], 100, undefined],
  [['db', undefined], 0, /refill p1/],
  [['other', undefined], 0, /another database/],
  [['db'], 45_000, /waited 45 s/],
])('the copy in Redis, filled by %j with a change %d ms old', (filledBy, ageMs, said) => {
  expect(troubles([ofCopy('db', filledBy, ageMs)])).toEqual(said ? [expect.stringMatching(said)] : []);
});

test.each([
  [{}, {}, undefined],
  [{ missingSecrets: ['TOKEN'] }, {}, /secrets set TOKEN -w acme/],
  [{ unknown: ['rcpt_1'] }, {}, /rcpt_1.*--outcome unknown/],
  [{ contradicted: ['rcpt_2'] }, {}, /rcpt_2.*--verification contradicted/],
  [{}, { state: 'failing', recent: [{ fault: true, receiptId: 'rcpt_3' }] }, /receipts show rcpt_3 -w acme/],
  [{}, { state: 'disconnected', missingLogins: [{}] }, /reconnect shop -w acme/],
  [{}, { missingLogins: [{}] }, /lacks a login/],
  [{}, { drift: { state: 'unlocked' } }, /no lock file/],
  [{}, { drift: { state: 'drifted' } }, /differ from its lock file/],
  [{}, { drift: { state: 'failed' } }, /could not be listed/],
])('a workspace with %j and a connection with %j', (facts, signs, said) => {
  const connections = [
    { name: 'shop', health: { state: 'healthy', recent: [], missingLogins: [], ...signs } },
  ];
  const calm = { workspace: 'acme', connections, missingSecrets: [], unknown: [], contradicted: [] };
  expect(troubles(ofWorkspace({ ...calm, ...facts }))).toEqual(said ? [expect.stringMatching(said)] : []);
});
