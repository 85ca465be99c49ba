import { NotReady } from '#libs/contracts';
import { cancellable, progressReader } from './following.js';

it('passes on an entry once, however often the stream is read again', () => {
  const heard = [];
  const read = progressReader(({ progress }) => heard.push(progress));
  for (const ordinal of [1, 2, 1, 2, 3])
    read(JSON.stringify({ v: 1, ordinal, progress: { progress: ordinal } }));
  read(JSON.stringify({ v: 1, ordinal: 4, progress: { progress: null } }));
  expect(heard).toEqual([1, 2, 3]);
});

it('cancels a call that was given up before it was enqueued, through a short outage', async () => {
  let tries = 0;
  let answer;
  const reply = new Promise((resolve) => (answer = resolve));
  const cancel = async () => (++tries < 3 ? Promise.reject(new NotReady('away')) : answer('not sent'));
  expect(await cancellable(reply, AbortSignal.abort(), cancel)).toBe('not sent');
});
