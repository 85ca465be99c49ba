import { Batcher } from './batcher.js';
import { lull } from './lull.js';

/** Keeps the thread busy, a millisecond a turn, until `each` gives false. */
function keepBusy(each) {
  for (const until = performance.now() + 1; performance.now() < until;);
  if (each()) setImmediate(keepBusy, each);
}

test('an idle thread does not wait for the bound', async () => {
  await expect(lull(3_600_000)).resolves.toBeUndefined();
});

test('a batch gathers what comes while the thread is busy', async () => {
  const batches = [];
  const write = async (items) => void batches.push(items.length);
  const batcher = new Batcher(write, 100, () => lull(3_600_000));
  const added = [];
  await new Promise((done) => keepBusy(() => added.push(batcher.add(0)) < 20 || done()));
  await Promise.all(added);
  expect(batches).toEqual([20]);
});

test('a thread that is never idle waits only for the bound', async () => {
  let isBusy = true;
  keepBusy(() => isBusy);
  await expect(lull(5)).resolves.toBeUndefined();
  isBusy = false;
});

test('a full batch does not gather', async () => {
  let gathered = 0;
  const batcher = new Batcher(
    async () => undefined,
    2,
    async () => gathered++,
  );
  await Promise.all([1, 2, 3, 4].map((item) => batcher.add(item)));
  // The first item came alone.
  expect(gathered).toBe(1);
});
