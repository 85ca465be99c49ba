import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from '@jest/globals';
import { acceptMany } from './acceptors.js';

it('accepts many connections in one turn, and lets their requests finish at the end', async () => {
  const unanswered = [];
  const server = createServer((_request, response) => unanswered.push(response));
  const closeCopies = acceptMany(server, console);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  const sockets = [];
  const open = (count) => sockets.push(...Array.from({ length: count }, () => connect(port, '127.0.0.1')));

  let [inThisTurn, most] = [0, 0];
  server.on('connection', () => {
    if (inThisTurn++ === 0) setImmediate(() => (inThisTurn = 0));
    most = Math.max(most, inThisTurn);
  });
  for (let round = 0; round < 50 && most < 40; round++) {
    open(40);
    await sleep(400);
  }
  expect(most).toBeGreaterThanOrEqual(40);

  for (const socket of sockets) socket.write('GET / HTTP/1.1\r\nHost: here\r\nConnection: close\r\n\r\n');
  while (unanswered.length < sockets.length) await sleep(10);
  let drained = false;
  const draining = closeCopies().then(() => (drained = true));
  server.close();
  await expect(once(connect(port, '127.0.0.1'), 'connect')).rejects.toMatchObject({ code: 'ECONNREFUSED' });
  expect(drained).toBe(false);

  for (const response of unanswered) response.end('done');
  const answers = await Promise.all(sockets.map((socket) => socket.toArray()));
  expect(answers.filter((parts) => parts.join('').endsWith('done'))).toHaveLength(sockets.length);
  await draining;
});
