import { jest } from '@jest/globals';
import { NotReady } from '#libs/contracts';
import { Batcher, pause, repeat, untilReady, within } from './index.js';

const HOUR_MS = 3_600_000;
const OUTAGE = new NotReady('the store is away');
const FAULT = new Error('fault');
const NEVER = new AbortController().signal;

function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
}

describe('Batcher', () => {
  it('writes one batch at a time, of what came during the last, and resolves only once written', async () => {
    const [started, finish] = [gate(), gate()];
    const write = jest.fn(() => (started.open(), finish.opened));
    const batcher = new Batcher(write, 3);
    const done = [];
    const add = (item) => batcher.add(item).then(() => done.push(item));
    const first = add(1);
    await started.opened;
    const rest = [2, 3, 4, 5].map(add);
    await new Promise(setImmediate);
    expect([write.mock.calls.length, done]).toEqual([1, []]);
    finish.open();
    await Promise.all([first, ...rest]);
    expect(write.mock.calls.flat()).toEqual([[1], [2, 3, 4], [5]]);
  });

  it('fails a bad item alone', async () => {
    const batcher = new Batcher(async (items) => items.includes('bad') && Promise.reject(FAULT), 10);
    const results = await Promise.allSettled(['a', 'bad', 'b'].map((item) => batcher.add(item)));
    expect(results.map(({ reason }) => reason)).toEqual([undefined, FAULT, undefined]);
  });

  it('fails a batch at once in an outage, and works after it', async () => {
    const write = jest.fn().mockRejectedValueOnce(OUTAGE);
    const batcher = new Batcher(write, 10);
    const results = await Promise.allSettled([batcher.add(1), batcher.add(2)]);
    expect(results.map(({ reason }) => reason)).toEqual([OUTAGE, OUTAGE]);
    await batcher.add(3);
    expect(write.mock.calls.flat()).toEqual([[1, 2], [3]]);
  });
});

describe('within', () => {
  beforeEach(() => jest.useFakeTimers());
  afterEach(() => jest.useRealTimers());

  it("gives the work's result or error, and leaves no timer", async () => {
    expect(await within(HOUR_MS, Promise.resolve(1))).toBe(1);
    await expect(within(HOUR_MS, Promise.reject(FAULT))).rejects.toBe(FAULT);
    expect(jest.getTimerCount()).toBe(0);
  });

  it('gives nothing once the time is up', async () => {
    const waiting = within(10, gate().opened);
    jest.advanceTimersByTime(10);
    expect(await waiting).toBeUndefined();
  });
});

it('pause ends early, and quietly, on abort', async () => {
  const stopping = new AbortController();
  const pausing = pause(HOUR_MS, stopping.signal);
  stopping.abort();
  await expect(pausing).resolves.toBeUndefined();
});

describe('untilReady', () => {
  it('repeats through an outage and not through a fault', async () => {
    const work = jest
      .fn()
      .mockRejectedValueOnce(OUTAGE)
      .mockResolvedValueOnce('done')
      .mockRejectedValue(FAULT);
    expect(await untilReady(work, NEVER)).toBe('done');
    await expect(untilReady(work, NEVER)).rejects.toBe(FAULT);
    expect(work).toHaveBeenCalledTimes(3);
  });

  it('gives the outage once aborted', async () => {
    const stopping = new AbortController();
    const waiting = untilReady(() => Promise.reject(OUTAGE), stopping.signal);
    setImmediate(() => stopping.abort());
    await expect(waiting).rejects.toBe(OUTAGE);
  });
});

describe('repeat', () => {
  it('outlives errors, never overlaps, and stops only when the run in progress has ended', async () => {
    const [started, finish, errors] = [gate(), gate(), []];
    const work = jest
      .fn(() => (started.open(), finish.opened))
      .mockRejectedValueOnce(OUTAGE)
      .mockImplementationOnce(() => {
        throw FAULT;
      });
    const repeating = repeat(1, work, (error) => errors.push(error));
    await started.opened;
    const stopped = repeating.stop().then(() => 'stopped');
    expect(await within(20, stopped)).toBeUndefined();
    finish.open();
    await stopped;
    expect([errors, work.mock.calls.length]).toEqual([[OUTAGE, FAULT], 3]);
  });

  it('stops in the middle of its wait', async () => {
    const work = jest.fn();
    await repeat(HOUR_MS, work, work).stop();
    expect(work).not.toHaveBeenCalled();
  });
});
