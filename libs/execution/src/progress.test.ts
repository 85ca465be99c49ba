import { jest } from '@jest/globals';
import fc from 'fast-check';
import { progressRelay } from './progress.js';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

function relayed() {
  const sent = [];
  return { sent, ...progressRelay(async (message) => void sent.push(message)) };
}

it('keeps order and the last report, within its bound, and is silent once closed', () => {
  const gaps = fc.array(fc.constantFrom(0, 0, 0, 7, 150), { minLength: 1, maxLength: 400, size: 'max' });
  fc.assert(
    fc.property(gaps, (gapsMs) => {
      const { sent, report, close } = relayed();
      for (const [progress, gapMs] of gapsMs.entries()) {
        jest.advanceTimersByTime(gapMs);
        report({ progress });
      }
      close();
      report({ progress: 999 });
      expect(jest.getTimerCount()).toBe(0);
      const values = sent.map(({ progress }) => progress.progress);
      expect(values).toEqual([...new Set(values)].sort((a, b) => a - b));
      expect(values.slice(0, 100)).toEqual([...gapsMs.keys()].slice(0, 100));
      expect(values.at(-1)).toBe(gapsMs.length - 1);
      expect(values.length).toBeLessThanOrEqual(101 + gapsMs.reduce((sum, ms) => sum + ms) / 100);
      expect(sent.map(({ ordinal }) => ordinal)).toEqual(values.map((_, at) => at + 1));
    }),
    { seed: 7, numRuns: 50 },
  );
});

it('sends a report that it kept back without waiting for another', () => {
  const { sent, report } = relayed();
  for (let progress = 1; progress <= 150; progress++) report({ progress });
  expect(sent).toHaveLength(100);
  jest.advanceTimersByTime(100);
  expect(sent.slice(100)).toMatchObject([{ progress: { progress: 150 } }]);
});

it('cuts a long message, and leaves no half of a character', () => {
  const { sent, report } = relayed();
  report({ progress: 1, message: `a${'😀'.repeat(5000)}` });
  expect(sent[0].progress.message).toBe(`a${'😀'.repeat(511)}\ufffd`);
});
