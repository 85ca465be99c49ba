import { once } from 'node:events';

/**
 * Aborts when the process is asked to stop, or loses the parent that forked it.
 * A repeat changes nothing: npm passes on the Ctrl-C that the terminal has already delivered.
 */
export function stopSignal(): AbortSignal {
  const stopping = new AbortController();
  for (const event of ['SIGINT', 'SIGTERM', 'SIGHUP', 'disconnect'])
    process.on(event, () => stopping.abort());
  if (process.send && !process.connected) stopping.abort();
  return stopping.signal;
}

export async function aborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, 'abort');
}
