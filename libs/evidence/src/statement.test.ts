import { foldReceipt } from './index.js';

const evidence = (source, finding, trust) => ({ kind: 'evidence', source, finding, trust });
const SAID = 'executed, not verified';

test.each([
  ['federated', 'succeeded', [], ['unverified', 'untrusted', SAID]],
  [
    'federated',
    'succeeded',
    [evidence('readback', 'inconclusive', 'broker_attested')],
    ['unverified', 'broker_attested', SAID],
  ],
  [
    'federated',
    'succeeded',
    [evidence('webhook', 'confirms', 'vendor_signed')],
    ['unverified', 'untrusted', SAID],
  ],
  [
    'federated',
    'succeeded',
    [evidence('webhook', 'contradicts', 'vendor_signed')],
    ['contradicted', 'vendor_signed', undefined],
  ],
  [
    'federated',
    'unknown',
    [evidence('webhook', 'confirms', 'vendor_signed')],
    ['unverified', 'untrusted', undefined],
  ],
  ['federated', 'unknown', [{ kind: 'resolution', outcome: 'succeeded' }], ['unverified', 'untrusted', SAID]],
  ['federated', 'failed', [], ['unverified', 'untrusted', undefined]],
  [
    'native',
    'succeeded',
    [evidence('webhook', 'confirms', 'vendor_signed')],
    ['verified', 'vendor_signed', undefined],
  ],
])('a %s call that is %s, with %j, reads %j', (tier, outcome, later, expected) => {
  const entries = [{ kind: 'outcome', tier, outcome, trust: 'untrusted' }, ...later];
  const { verification, trust, statement } = foldReceipt(
    entries.map((entry, position) => ({ entry, position })),
  );
  expect([verification, trust, statement]).toEqual(expected);
});
