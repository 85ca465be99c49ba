import { NotReady, Refusal } from '#libs/contracts';
import { eventually } from '#libs/testkit';
import { subscribe } from './listen.js';
import { Seats } from './seats.js';

const listOf = (description) =>
  new Set([{ id: 'shop.get', listedName: 'shop__get', description, inputSchema: {} }]);

/** Each glance finds a new snapshot, and so is a look. */
async function subscribed(notifications = { toolsListChanged: true }) {
  const world = {
    description: 'first',
    refusal: undefined,
    looks: 0,
    text: '',
    faults: [],
    seats: new Seats(16),
  };
  const { events } = await subscribe(
    { id: 1, era: 'modern', headers: {}, params: { notifications } },
    {
      takeSeat: () => world.seats.take('key'),
      hangUp: () => new AbortController().signal,
      snapshotVersion: async () => ++world.looks,
      checkKey: async () => world.refusal && Promise.reject(world.refusal),
      listTools: async () => ({ tools: listOf(world.description) }),
      logFault: (fault) => world.faults.push(fault),
    },
  );
  events.on('data', (chunk) => (world.text += chunk));
  /** Makes a change, and gives the count of notices once the stream has looked at it. */
  async function after(change) {
    const { looks } = Object.assign(world, change);
    await eventually(() => expect(world.looks).toBeGreaterThan(looks + 1));
    return world.text.split('list_changed').length - 1;
  }
  return { world, events, after };
}

it.concurrent('is silent through an outage, and then tells of what it missed', async () => {
  const { world, after } = await subscribed();
  expect(await after({})).toBe(0);
  expect(await after({ refusal: new NotReady('Redis is away'), description: 'second' })).toBe(0);
  expect(await after({ refusal: undefined })).toBe(1);
  world.seats.drain();
});

it.concurrent('tells nothing that was not asked for', async () => {
  const { world, after } = await subscribed({ promptsListChanged: true });
  expect(await after({ description: 'second' })).toBe(0);
  expect(world.text).toContain('"notifications":{}');
  world.seats.drain();
});

it.concurrent.each([
  [new Refusal('unauthorized', 'This key has expired.'), 0],
  [new Error('a bug'), 1],
])('ends on %s, with no word of a change, and frees its seat', async (refusal, logged) => {
  const { world, events } = await subscribed();
  Object.assign(world, { refusal, description: 'second' });
  await eventually(() => expect(events.readableEnded).toBe(true));
  expect(world.text).not.toContain('list_changed');
  expect([world.seats.count, world.faults.length]).toEqual([0, logged]);
});
