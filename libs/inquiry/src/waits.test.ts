import { eventually } from '#libs/testkit';
import { waitMsOf, Waits } from './waits.js';

it.each([
  [undefined, 0],
  ['0', 0],
  ['7', 7000],
  ['1.5', 1500],
  ['250ms', 250],
  ['30s', 30_000],
  ['2m', 50_000],
  ['9'.repeat(400), 50_000],
])('reads a wait of %.8s', (written, ms) => {
  expect(waitMsOf(written)).toBe(ms);
});

it.each([[''], ['-1'], ['soon'], ['1e3'], ['5 s'], [['1', '2']]])('refuses a wait of %j', (written) => {
  expect(() => waitMsOf(written)).toThrow('number of seconds');
});

const waiter = (agent, signal = new AbortController().signal) => ({
  key: { workspace: 'acme', partition: 0, agent },
  hangUp: () => signal,
});
const forever = (waits, agent, signal = undefined, ms = 50_000) =>
  waits.until(
    waiter(agent, signal),
    ms,
    async () => 'pending',
    () => false,
  );

it('looks until it is settled, and frees its place even if a look fails', async () => {
  const waits = new Waits(4);
  let looks = 0;
  expect(
    await waits.until(
      waiter('a'),
      50_000,
      async () => ++looks,
      (seen) => seen === 3,
    ),
  ).toBe(3);
  const failing = async () => (++looks > 4 ? Promise.reject(new Error('outage')) : 0);
  await expect(waits.until(waiter('a'), 50_000, failing, () => false)).rejects.toThrow('outage');
  expect(await forever(waits, 'a', undefined, 30)).toBe('pending');
  expect(waits.count).toBe(0);
});

it('bounds waits for an agent and in all, but not questions that need none', async () => {
  const waits = new Waits(4);
  const hangUp = new AbortController();
  const open = [forever(waits, 'a', hangUp.signal), ...['b', 'c', 'd'].map((agent) => forever(waits, agent))];
  await eventually(() => expect(waits.count).toBe(4));
  await expect(forever(waits, 'a')).rejects.toMatchObject({ body: { code: 'rate_limited' } });
  await expect(forever(waits, 'e')).rejects.toMatchObject({ body: { code: 'overloaded' } });
  expect(await forever(waits, 'a', undefined, 0)).toBe('pending');

  hangUp.abort();
  await open[0];
  expect(waits.count).toBe(3);
  waits.drain();
  await Promise.all([...open, forever(waits, 'a')]);
  expect(waits.count).toBe(0);
});
