import type { Server, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { pause, within } from '#libs/async';

export interface DrainHooks {
  /** Runs as the drain begins. */
  onDrain?: () => void;
  /** Runs if requests are still open when the drain's time is up. */
  cutShort?: () => void;
}

interface Drain extends DrainHooks {
  /** For how long the server goes on as before, so that a balancer can turn away from it. */
  delayMs: number;
  drainMs: number;
  close: () => Promise<unknown>;
}

/** Gives the function that stops `server` without failing a request that it could have answered. */
export function drainerOf(server: Server): (drain: Drain) => Promise<void> {
  const sockets = new Set<Socket & { _httpMessage?: ServerResponse | null }>();
  server.on('connection', (socket: Socket) =>
    sockets.add(socket.once('close', () => sockets.delete(socket))),
  );

  return async ({ delayMs, drainMs, close, onDrain, cutShort }) => {
    // To close a connection that its client means to use again is to race with the next request.
    for (const { _httpMessage: open } of sockets) if (open) open.shouldKeepAlive = false;
    server.prependListener(
      'request',
      (_request, response: ServerResponse) => (response.shouldKeepAlive = false),
    );
    if (delayMs > 0) await pause(delayMs);

    onDrain?.();
    const closing = close().then(() => true);
    // A connection whose answer had begun turns idle only at its end.
    const sweeping = setInterval(() => server.closeIdleConnections(), 50);
    if (!(await within(drainMs, closing))) {
      cutShort?.();
      if (!(await within(1000, closing))) server.closeAllConnections();
    }
    clearInterval(sweeping);
    await closing;
  };
}
