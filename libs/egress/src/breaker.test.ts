import fc from 'fast-check';
import { Breaker } from './breaker.js';

const health = fc.constantFrom('failing', 'failing', 'failing', 'failing', 'failing', 'well', 'neither');
const step = fc.oneof(
  { weight: 4, arbitrary: fc.record({ enter: fc.constant(true) }) },
  { weight: 4, arbitrary: fc.record({ report: health, which: fc.nat() }) },
  { weight: 1, arbitrary: fc.record({ waitMs: fc.constantFrom(1, 15_000, 29_999, 30_000) }) },
);

it('follows its model through overlapping calls and passing time', () => {
  const visited = new Set();
  fc.assert(
    fc.property(fc.array(step, { minLength: 50, maxLength: 200 }), (steps) => {
      let now = 0;
      const breaker = new Breaker(() => now);
      let model = { state: 'closed', heard: [] };
      const inFlight = [];
      for (const { enter, report, which, waitMs = 0 } of steps) {
        now += waitMs;
        if (enter) {
          const isProbe = model.state === 'open' && now >= model.since + 30_000;
          const passage = breaker.enter();
          expect(passage.kind).toBe(model.state === 'closed' || isProbe ? 'pass' : 'open');
          if (passage.kind === 'pass') inFlight.push({ passage, isProbe });
          else expect(passage.retryAfterMs).toBe(Math.max(model.since + 30_000 - now, 1000));
          if (isProbe) model.state = 'probing';
        } else if (report && inFlight.length > 0) {
          const [{ passage, isProbe }] = inFlight.splice(which % inFlight.length, 1);
          passage.report(report);
          if (isProbe) {
            visited.add(report);
            if (report === 'well') model = { state: 'closed', heard: [] };
            else model = { state: 'open', since: report === 'failing' ? now : model.since };
          } else if (model.state === 'closed' && report !== 'neither') {
            model.heard.push(report);
            const lastFive = model.heard.slice(-5).filter((heard) => heard === 'failing');
            if (lastFive.length === 5) model = { state: 'open', since: now };
          }
        }
        expect(breaker.isOpen).toBe(model.state !== 'closed');
      }
    }),
    { seed: 4 },
  );
  expect(visited).toEqual(new Set(['well', 'failing', 'neither']));
});

it('stops counting as open when nobody calls, and still lets only a probe through', () => {
  let now = 0;
  const breaker = new Breaker(() => now);
  for (let calls = 0; calls < 5; calls++) breaker.enter().report('failing');
  now += 30_000 + 5 * 60_000 - 1;
  expect(breaker.isOpenAndInUse).toBe(true);
  now += 1;
  expect(breaker.isOpenAndInUse).toBe(false);

  const probe = breaker.enter();
  expect([probe.kind, breaker.enter().kind, breaker.isOpenAndInUse]).toEqual(['pass', 'open', true]);
  probe.report('failing');
  expect(breaker.isOpenAndInUse).toBe(true);
});
