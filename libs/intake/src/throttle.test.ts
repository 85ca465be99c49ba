import { Throttle } from './throttle.js';

const MIB = 2 ** 20;

function setUp(perSecond = 10) {
  const clock = { ms: 0 };
  const throttle = new Throttle(perSecond, () => clock.ms);
  /** How many of `count` requests pass. */
  const send = (sender, count, bytes = 100) =>
    Array.from({ length: count }).filter(() => {
      let passage;
      try {
        (passage = throttle.enter(sender, bytes)).carry(bytes);
        return true;
      } catch (error) {
        expect(error.body).toMatchObject({ code: 'rate_limited', retryAfterMs: expect.any(Number) });
        return false;
      } finally {
        passage?.leave();
      }
    }).length;
  return { clock, throttle, send };
}

it('passes a burst of two seconds, then the rate, and keeps senders apart', () => {
  const { clock, send } = setUp();
  expect(send('a', 100)).toBe(20);
  expect(send('b', 1)).toBe(1);
  clock.ms += 1000;
  expect(send('a', 100)).toBe(10);
});

it('bounds all senders together', () => {
  const { send } = setUp();
  expect([...'abcdef'].map((sender) => send(sender, 100))).toEqual([20, 20, 20, 20, 0, 0]);
});

it('counts bytes, and lets the largest body through once', () => {
  const { clock, send } = setUp();
  expect(send('a', 5, MIB)).toBe(1);
  clock.ms += 4000;
  expect(send('a', 1)).toBe(0);
  clock.ms += 1000;
  expect(send('a', 1)).toBe(1);
});

it('bounds the bodies in hand', () => {
  const { throttle, send } = setUp(1000);
  const open = Array.from({ length: 16 }, () => throttle.enter('a', MIB));
  expect([send('a', 1), send('b', 1)]).toEqual([0, 1]);
  open[0].leave();
  expect(send('a', 1)).toBe(1);
});
