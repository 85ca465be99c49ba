import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Flow, HUNG_UP, listenDirectly, senderTo } from './index.js';

const ORIGIN = 'http://127.0.0.1:1';

function send(body = 'asked') {
  const [caller, heads, remote] = [new PassThrough(), [], []];
  const flow = new Flow(caller, {
    head: (...head) => heads.push(head),
    data: (chunk) => caller.write(chunk),
  });
  const sender = senderTo(ORIGIN, { dispatch: ({ path }) => remote.push(path) });
  flow.send(sender, { path: '/a?b', headers: { c: 'd' }, body: Buffer.from(body), silenceMsMax: 0 });
  return { flow, caller, heads, remote };
}

function exchange(body?) {
  let served;
  const stop = listenDirectly(ORIGIN, (request, response) => (served = { request, response }));
  const sent = send(body);
  stop();
  return { ...sent, ...served };
}

test.each([5, 100_000])('a request of %d bytes and its answer pass whole', async (length) => {
  const { request, response, flow, caller, heads, remote } = exchange('x'.repeat(length));
  expect(request).toMatchObject({ url: '/a?b', headers: { c: 'd', 'content-length': String(length) } });
  expect(await text(request)).toBe('x'.repeat(length));
  response.writeHead(201, { e: 'f' }).write('one ');
  response.end('two');
  expect(await flow.done).toEqual({ kind: 'ended' });
  expect([heads, await text(caller.end()), remote]).toEqual([[[201, { e: 'f' }]], 'one two', []]);
});

test('an origin that this thread no longer serves is asked over the network', () => {
  exchange();
  expect(send().remote).toEqual(['/a?b']);
});

test('the writer waits for a slow caller, and goes on once that has read', async () => {
  const { response, caller } = exchange();
  response.writeHead(200, {});
  for (let writes = 0; writes < 4; writes++) {
    response.write(Buffer.alloc(100_000));
    await nextTurn();
  }
  expect(response.writableNeedDrain).toBe(true);
  caller.resume();
  await once(response, 'drain');
});

test('a caller that hangs up closes the response, which then says nothing more', async () => {
  const { response, caller, flow, heads } = exchange();
  caller.destroy();
  await once(response, 'close');
  response.writeHead(200, {}).end('late');
  expect([await flow.done, heads]).toEqual([{ kind: 'unanswered', fault: HUNG_UP }, []]);
});

test('a response that is destroyed cuts the flow, after what it had written', async () => {
  const { response, caller, flow } = exchange();
  response.writeHead(200, {}).write('half');
  response.destroy();
  expect([(await flow.done).kind, await text(caller.end())]).toEqual(['cut', 'half']);
});
