import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type Server, type Socket } from 'node:net';
import type { Logger } from '#libs/contracts';

const COPIES = 64;
/** Few services ever have this many connections, and the others are spared the copying. */
const CONNECTIONS_TO_BEGIN = 32;
const KERNEL_QUEUE = 4096;
const ECHO = `process.on('message', (copies, handle) => { while (copies--) process.send(copies, handle); });`;

/**
 * Node.js accepts one connection for each listening handle in each turn of its event loop. Under overload the turns
 * are long, so callers would wait in the kernel, where nothing can shed them. This listens on copies of the handle too.
 * Gives a function that closes the copies, and waits for their connections to end.
 */
export function acceptMany(server: Server, log: Logger): () => Promise<unknown> {
  const copies: Server[] = [];
  let closed = false;
  const listen = (handle: object): void => {
    const copy = createServer({ allowHalfOpen: true, noDelay: true }, (socket) =>
      server.emit('connection', socket),
    );
    copies.push(copy.on('error', (err) => log.warn({ err }, 'a connection could not be accepted')));
    copy.listen(handle, KERNEL_QUEUE);
    if (closed) copy.close();
  };
  let open = 0;
  const watch = (socket: Socket): void => {
    socket.once('close', () => open--);
    if (++open < CONNECTIONS_TO_BEGIN) return;
    server.off('connection', watch);
    copyHandle(server, listen, log);
  };
  server.on('connection', watch);
  return () => {
    closed = true;
    server.off('connection', watch);
    return Promise.all(
      copies.filter(({ listening }) => listening).map((copy) => once(copy.close(), 'close')),
    );
  };
}

// Only a trip through another process copies a handle. It is sent bare, as a server would begin to accept there.
function copyHandle(server: Server, take: (handle: object) => void, log: Logger): void {
  const echo = spawn(process.execPath, ['-e', ECHO], {
    env: {},
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  echo.on('error', (err) => log.warn({ err }, 'connections will be accepted one at a time'));
  echo.on('message', (left, handle) => {
    if (handle) take(handle);
    if (left === 0) echo.kill();
  });
  echo.once('spawn', () => {
    if (server.listening) echo.send(COPIES, (server as Server & { _handle: Server })._handle);
    else echo.kill();
  });
}
