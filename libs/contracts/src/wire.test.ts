import {
  CallMessage,
  httpStatusOf,
  OutcomeMessage,
  PermitMessage,
  QueryMessage,
  ReplyMessage,
  UsageMessage,
} from './index.js';

// Version 1 as first released. A replica of any later release must read these, so never add to them.
const id = (prefix) => `${prefix}_${'0'.repeat(32)}`;
const call = {
  v: 1,
  receiptId: id('rcpt'),
  requestId: 'r',
  workspace: 'acme',
  agent: 'support',
  keyId: id('key'),
  keyEnv: 'prod',
  tool: 'shop__x',
  arguments: '{"n":9007199254740993}',
  replyTo: id('rep'),
  receivedAt: 1,
};
const tool = { id: 'shop.x', tier: 'native', readOnly: false, destructive: true };
const decision = { snapshotVersion: 1, policies: ['p'], decidedAt: 2, tool };
const error = { code: 'vendor_error', message: 'm', retryable: false };
const result = { encoding: 'json', body: '{}' };
const ending = { outcome: 'failed', trust: 'gateway_observed', error, result, endedAt: 3 };
const receipt = { id: id('rcpt'), outcome: 'failed', verification: 'unverified', trust: 'gateway_observed' };
const change = { action: 'secret_set', name: 'TOKEN' };
const event = {
  kind: 'tool',
  workspace: 'acme',
  agent: 'a',
  name: 'shop.x',
  outcome: 'failed',
  at: 1,
  durationMs: 1,
};

const MESSAGES = [
  ['call', CallMessage, { ...call, kind: 'tool_call' }],
  ['permit', PermitMessage, { ...call, kind: 'tool_permit', decision }],
  ['intent', OutcomeMessage, { ...call, kind: 'intent', decision }],
  ['outcome', OutcomeMessage, { ...call, kind: 'outcome', decision, ending }],
  ['late answer', OutcomeMessage, { ...call, kind: 'late_answer', ending }],
  ['replay', OutcomeMessage, { ...call, kind: 'replay', decision, replayOf: id('rcpt') }],
  [
    'change',
    OutcomeMessage,
    { v: 1, kind: 'change', changeId: id('chg'), workspace: 'acme', by: 'admin', at: 1, change },
  ],
  ['reply', ReplyMessage, { v: 1, receipt, result, error }],
  ['query', QueryMessage, { v: 1, kind: 'receipt', workspace: 'acme', receiptId: id('rcpt') }],
  ['usage', UsageMessage, { v: 1, events: [event] }],
];

function withNewFields(value) {
  if (Array.isArray(value)) return value.map(withNewFields);
  if (typeof value !== 'object') return value;
  const members = Object.entries(value).map(([key, member]) => [key, withNewFields(member)]);
  return { ...Object.fromEntries(members), addedLater: { deep: [1] } };
}

describe.each(MESSAGES)('the %s message', (_, schema, message) => {
  it('is read as it was first written', () => {
    expect(schema.parse(message)).toMatchObject(message);
  });

  it("keeps a newer replica's fields at every level", () => {
    expect(schema.parse(withNewFields(message))).toMatchObject(withNewFields(message));
  });

  it('is refused with another version or none', () => {
    expect([2, '1', undefined].filter((v) => schema.safeParse({ ...message, v }).success)).toEqual([]);
  });
});

it.each(['receiptId', 'keyId', 'replyTo'])('refuses an id of another kind as %s', (field) => {
  const { error } = CallMessage.safeParse({ ...call, kind: 'tool_call', [field]: id('att') });
  expect(error.issues).toMatchObject([{ path: [field] }]);
});

it.each(['added_later', 'constructor'])('passes on the unknown error code %s as a 500', (code) => {
  expect(ReplyMessage.parse({ v: 1, receipt, error: { ...error, code } }).error.code).toBe(code);
  expect(httpStatusOf(code)).toBe(500);
});
