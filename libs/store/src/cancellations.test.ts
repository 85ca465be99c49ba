import { eventually, testLink } from '#libs/testkit';
import { RedisCancellations } from './cancellations.js';
import { names } from './names.js';

const home = { workspace: 'acme', partition: 0 };
let link, cancellations;
beforeEach(async () => (link = await testLink()));
afterEach(() => (cancellations.close(), link.close()));

it('learns on connecting of a cancellation that it was not there to hear', async () => {
  await link.run((redis) =>
    redis.hset(names.call(link.keys, home, 'rcpt_1'), 'state', 'sending', 'cancelled', 1),
  );
  cancellations = new RedisCancellations(link, [0]);
  const [other, marked] = ['rcpt_2', 'rcpt_1'].map((id) => cancellations.watchCall(home, id));
  await eventually(() => expect(marked.signal.aborted).toBe(true));
  expect(other.signal.aborted).toBe(false);
});

it('leaves no mark for a call that Redis has forgotten', async () => {
  cancellations = new RedisCancellations(link, [0]);
  await cancellations.cancelCall(home, 'rcpt_1');
  expect(await link.run((redis) => redis.exists(names.call(link.keys, home, 'rcpt_1')))).toBe(0);
});

it("tells the watcher of a request's name, in its workspace, that has not stopped", async () => {
  cancellations = new RedisCancellations(link, [0]);
  const name = 'n'.repeat(1000);
  const watches = [home, home, { ...home, workspace: 'other' }].map((each) =>
    cancellations.watchRequest(each, name),
  );
  watches[0].stop();
  await eventually(async () => {
    await cancellations.cancelRequest(home, name);
    expect(watches.map(({ signal }) => signal.aborted)).toEqual([false, true, false]);
  });
});

it('cancels neither of two requests with one name', async () => {
  cancellations = new RedisCancellations(link, [0]);
  const watches = ['twin', 'twin', 'single'].map((name) => cancellations.watchRequest(home, name));
  await eventually(async () => {
    for (const name of ['twin', 'single']) await cancellations.cancelRequest(home, name);
    expect(watches.map(({ signal }) => signal.aborted)).toEqual([false, false, true]);
  });
});
