import { text } from 'node:stream/consumers';
import { jest } from '@jest/globals';
import { EventStream } from './events.js';

afterEach(() => jest.useRealTimers());

it('keeps a silent stream alive until it ends', async () => {
  jest.useFakeTimers({ doNotFake: ['nextTick', 'queueMicrotask'] });
  const stream = new EventStream();
  jest.advanceTimersByTime(30_000);
  stream.end();
  expect(jest.getTimerCount()).toBe(0);
  expect(await text(stream.response.events)).toBe(':\n\n'.repeat(3));
});

it('drops notifications that a client does not read, but never the answer', async () => {
  const stream = new EventStream();
  for (let n = 0; n < 2000; n++) stream.notify('progress', { message: 'x'.repeat(1000) });
  stream.end('{\r\n  "a": "b\\n"\n}');
  stream.notify('progress');
  const read = await text(stream.response.events);
  expect(read.length).toBeLessThan(400_000);
  expect(read.endsWith('\n\nevent: message\ndata: {  "a": "b\\n"}\n\n')).toBe(true);
});
