import { Seats } from './seats.js';

const refusedWith = (code) => expect.objectContaining({ body: expect.objectContaining({ code }) });

it('bounds the streams of a key and of the replica, and frees a seat once', () => {
  const seats = new Seats(32);
  const [first] = [seats.take('a'), seats.take('a')];
  expect(() => seats.take('a')).toThrow(refusedWith('rate_limited'));
  for (let n = 0; n < 30; n++) seats.take(`key${n}`);
  expect(() => seats.take('b')).toThrow(refusedWith('overloaded'));
  first.leave();
  first.leave();
  expect([seats.count, first.signal.aborted]).toEqual([31, true]);
  expect(seats.take('a').signal.aborted).toBe(false);
});

it('empties every seat for a drain, and gives no other', () => {
  const seats = new Seats(32);
  const taken = ['a', 'a', 'b'].map((key) => seats.take(key));
  seats.drain();
  expect([seats.count, ...taken.map(({ signal }) => signal.aborted)]).toEqual([0, true, true, true]);
  expect(() => seats.take('a')).toThrow(refusedWith('not_ready'));
});
