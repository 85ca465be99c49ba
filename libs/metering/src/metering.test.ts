import { jest } from '@jest/globals';
import fc from 'fast-check';
import { DropTally, Meter, rollUp } from './index.js';

const range = (length) => Array.from({ length }, (_, n) => n);

describe('Meter', () => {
  beforeEach(() => jest.useFakeTimers());
  afterEach(() => jest.useRealTimers());

  function meterOf(write = () => Promise.resolve()) {
    const [batches, drops] = [[], []];
    const meter = new Meter(
      (events) => (batches.push(events), write(events)),
      (...drop) => drops.push(drop),
    );
    return { meter, batches, drops, record: (count) => range(count).forEach((n) => meter.record(n)) };
  }

  it('writes 64 events at once, and fewer 50 ms after the first', async () => {
    const { batches, record } = meterOf();
    record(64);
    await jest.advanceTimersByTimeAsync(0);
    expect(batches).toEqual([range(64)]);
    record(1);
    await jest.advanceTimersByTimeAsync(49);
    record(1);
    expect(batches).toHaveLength(1);
    await jest.advanceTimersByTimeAsync(1);
    expect(batches[1]).toEqual([0, 0]);
  });

  it('drops and counts past a full queue while a write hangs, and bounds its drain', async () => {
    const { meter, batches, drops, record } = meterOf(() => new Promise(() => undefined));
    record(64 + 10_000 + 2);
    expect(drops).toEqual(range(2).map(() => ['queue_full', 1]));
    await Promise.all([meter.drain(1000), jest.advanceTimersByTimeAsync(1000)]);
    expect(batches).toHaveLength(1);
  });

  it('tries a write twice, then drops the batch and goes on', async () => {
    const { batches, drops, record } = meterOf((events) => {
      if (events.length === 64) throw new Error('away');
    });
    record(65);
    await jest.runAllTimersAsync();
    expect(batches).toEqual([range(64), range(64), [64]]);
    expect(drops).toEqual([['write_failed', 64]]);
  });

  it('has written or counted each event once when it has drained, whichever writes fail', async () => {
    const property = fc.asyncProperty(fc.nat(500), fc.array(fc.boolean()), async (count, failing) => {
      const written = [];
      const { meter, drops, record } = meterOf((events) =>
        failing.shift() ? Promise.reject(new Error('away')) : Promise.resolve(written.push(...events)),
      );
      record(count);
      await meter.drain(1000);
      expect(written).toEqual([...new Set(written)].sort((a, b) => a - b));
      expect(drops.reduce((sum, [, lost]) => sum + lost, written.length)).toBe(count);
      expect(jest.getTimerCount()).toBe(0);
    });
    await fc.assert(property, { seed: 1 });
  });
});

test('the count of dropped events waits until it can be written', async () => {
  const [tally, written] = [new DropTally(), []];
  const refuse = () => Promise.reject(new Error('full'));
  const meter = new Meter(refuse, () => undefined, tally);
  for (const workspace of ['a', 'b', 'a']) {
    meter.record({ workspace, at: 0 });
    await meter.drain(1000);
    await tally.flush(refuse);
  }
  for (let turn = 0; turn < 2; turn++) await tally.flush(async (dropped) => written.push(...dropped));
  expect(written).toEqual([
    { workspace: 'a', day: '1970-01-01', events: 2 },
    { workspace: 'b', day: '1970-01-01', events: 1 },
  ]);
});

describe('rollUp', () => {
  const MIDNIGHT = Date.parse('2027-01-01T00:00:00Z');
  const base = { kind: 'tool', workspace: 'acme', agent: 'a', name: 'shop.x', at: MIDNIGHT, durationMs: 10 };
  const event = (more) => ({ ...base, outcome: 'succeeded', ...more });

  it('counts as failures only the calls that were sent', () => {
    const events = ['succeeded', 'failed', 'unknown', 'not_sent'].map((outcome) => event({ outcome }));
    expect(rollUp(events)).toMatchObject([{ day: '2027-01-01', calls: 4, failures: 2, durationMs: 40 }]);
  });

  it('keeps workspaces, UTC days, agents and tools apart, in one order', () => {
    const events = [{}, { workspace: 'b' }, { at: MIDNIGHT - 1 }, { agent: 'b' }, { name: 'shop.y' }].map(
      event,
    );
    expect(rollUp(events).map(({ calls }) => calls)).toEqual([1, 1, 1, 1, 1]);
    expect(rollUp(events)[0].day).toBe('2026-12-31');
    expect(rollUp(events.toReversed())).toEqual(rollUp(events));
  });
});
