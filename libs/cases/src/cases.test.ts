import fc from 'fast-check';
import { parseJson, stringifyJson } from '#libs/json';
import {
  addWorkItem,
  allows,
  closeCase,
  complete,
  logRead,
  mergePatch,
  openCase,
  signal,
  spawn,
  startBinding,
  writeContext,
} from './index.js';
import { excessOver } from './sub-cases.js';

const AGENT = { by: 'agent:a' };
const binding = (more = {}) => ({
  name: 'b',
  capability: 'c',
  worker: { url: 'https://worker.example', allowPrivate: false },
  intents: ['read-context'],
  deadlineMs: 1000,
  start: 'request',
  tools: [],
  models: [],
  ...more,
});
const definitionOf = (...bindings) => ({ name: 'd', authorization: {}, bindings });
const opening = (more = {}) => ({
  workspace: 'acme',
  env: 'test',
  snapshotVersion: 1,
  opener: { agent: 'a' },
  ancestors: [],
  definition: definitionOf(binding()),
  scope: {},
  context: {},
  now: 0,
  ...more,
});

describe('a merge patch', () => {
  const merged = (target, patch) => stringifyJson(mergePatch(parseJson(target), parseJson(patch)));

  it.each([
    ['{"k":1,"m":2}', '{"k":null,"n":3}', '{"m":2,"n":3}'],
    ['{"k":{"x":1,"y":2}}', '{"k":{"y":null,"z":[null]}}', '{"k":{"x":1,"z":[null]}}'],
    ['{"k":[1,2]}', '{"k":{"x":null,"y":1}}', '{"k":{"y":1}}'],
    ['{"k":{"x":1}}', '{"k":[]}', '{"k":[]}'],
    ['{"k":1.10}', '{"k":{"text":"2"}}', '{"k":{"text":"2"}}'],
    ['{}', '{"__proto__":{"x":1},"constructor":{"y":2}}', '{"__proto__":{"x":1},"constructor":{"y":2}}'],
  ])('of %s by %s gives %s', (target, patch, expected) => {
    expect(merged(target, patch)).toBe(expected);
  });

  it('changes neither argument, and nothing more when it is repeated', () => {
    const text = fc.jsonValue({ maxDepth: 3 }).map((value) => JSON.stringify({ k: value }));
    fc.assert(
      fc.property(text, text, (targetText, patchText) => {
        const [target, patch] = [parseJson(targetText), parseJson(patchText)];
        const once = mergePatch(target, patch);
        expect(mergePatch(once, patch)).toEqual(once);
        expect([stringifyJson(target), stringifyJson(patch)]).toEqual([targetText, patchText]);
      }),
      { seed: 8 },
    );
  });
});

it.each([
  ['admin', [true, true, false, true]],
  ['write', [true, true, false, false]],
  ['read', [true, false, false, false]],
  ['claim', [false, false, true, false]],
])('the grant %s implies no more than it should', (grant, expected) => {
  const intents = ['read-event-log', 'signal-case', 'claim-work-item', 'admin'];
  expect(intents.map((intent) => allows([grant], intent))).toEqual(expected);
});

describe('a case', () => {
  it.each([
    ['string', '"1"', '1'],
    ['integer', '9007199254740993', '1.5'],
    ['number', '1.50', '"1"'],
    ['boolean', 'false', 'null'],
  ])('needs a scope that has the declared %s', (type, good, bad) => {
    const definition = { ...definitionOf(), scope: { k: type } };
    const withScope = (text) => () => openCase(AGENT, opening({ definition, scope: parseJson(text) }));
    expect(withScope(`{"k":${good}}`)().record.scope).toBe(`{"k":${good}}`);
    for (const text of [`{"k":${bad}}`, '{}']) expect(withScope(text)).toThrow(`scope.k, of type ${type}`);
  });

  it('bounds its runs and work items', () => {
    const turn = openCase(AGENT, opening());
    for (let run = 0; run < 200; run++)
      complete(turn, AGENT, startBinding(turn, AGENT, 'b'), { outcome: 'failure' });
    expect(() => startBinding(turn, AGENT, 'b')).toThrow('200 times');
    for (let item = 0; item < 100; item++) addWorkItem(turn, AGENT, 'x');
    expect(() => addWorkItem(turn, AGENT, 'x')).toThrow('100 work items');
    expect(() => signal(turn, AGENT, 's', 'x'.repeat(16 * 1024))).toThrow('16 KiB');
  });

  it('can still be ended when its log is full', () => {
    const turn = openCase(AGENT, opening());
    const run = startBinding(turn, AGENT, 'b');
    turn.record.changes = 10_000;
    expect(() => writeContext(turn, AGENT, {})).toThrow('can only be ended');
    closeCase(turn, AGENT, { state: 'closed' });
    expect([turn.record.state, run.ended.outcome]).toEqual(['closed', 'cancelled']);
  });

  it('logs a repeated read only after a change', () => {
    const turn = openCase(AGENT, opening());
    const read = (intent) => logRead(turn, { ...AGENT, intent });
    ['read-context', 'read-context', 'read-event-log'].forEach(read);
    signal(turn, AGENT, 's');
    read('read-context');
    expect(turn.events.slice(1).map(({ type, intent }) => intent ?? type)).toEqual([
      ...['read-context', 'read-event-log', 'signalled', 'read-context'],
    ]);
  });

  it('bounds the depth and the number of its sub-cases', () => {
    const top = openCase(AGENT, opening());
    const below = (parent) => spawn(parent, top.record, AGENT, opening());
    expect(() => below(below(below(below(below(top)))))).toThrow('4 deep');
    for (let count = 4; count < 100; count++) below(top);
    expect(() => below(top)).toThrow('100 cases');
  });
});

it.each([
  [{ tools: ['shop.get*'], models: ['gpt-4'], budgetMicroUsd: 5, intents: ['write-context'] }, undefined],
  [{ tools: ['*'], budgetMicroUsd: 5 }, 'the tools *'],
  [{ models: ['gpt-*'], budgetMicroUsd: 5 }, 'the models gpt-*'],
  [{ tools: ['shop.get'], budgetMicroUsd: 6 }, 'a larger budget for shop.get'],
  [{ tools: ['shop.get'] }, 'a larger budget for shop.get'],
  [{ intents: ['admin'] }, 'the intent admin'],
  [{ intents: ['claim-work-item'] }, 'the intent claim-work-item'],
])('a sub-case with %j goes beyond its parent by %s', (child, excess) => {
  const parent = binding({
    tools: ['shop.*'],
    models: ['gpt-4'],
    budgetMicroUsd: 5,
    intents: ['spawn-sub-case'],
  });
  expect(excessOver(definitionOf(parent), definitionOf(binding(child)))).toBe(excess);
});
